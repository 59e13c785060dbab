"""Say where a user's own categories are not doing their job."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from aspectra.arrays import unit
from aspectra.model.model import Scheme
from aspectra.model.schemes import CUSTOM
from aspectra.monitor import Monitor
from aspectra.opinions import OVERALL
from aspectra.result import Result

_FEWEST_OPINIONS = 20
_FEWEST_CATEGORIES = 3
# The cosine above which two categories are near-twins, for places and for Hier-GCN's queries.
_TWIN_PLACES, _TWIN_QUERIES = 0.7, 0.93
_LISTED = 5


class CategoryAdvice:
    """Watches the results under one scheme."""

    def __init__(self, scheme: Scheme) -> None:
        self._scheme = scheme
        self._taken: Counter[str | None] = Counter()
        self._left: Counter[str] = Counter()

    @classmethod
    def for_own(cls, scheme: Scheme | None) -> Self | None:
        """None for a built-in scheme, which the user cannot change."""
        return cls(scheme) if scheme and (scheme.rules or scheme.info.name == CUSTOM) else None

    def add(self, result: Result) -> None:
        opinions = result.analysis.opinions if result.duplicate_of is None else ()
        self._taken.update(opinion.category for opinion in opinions)
        left = (o.topic or (o.aspect and o.aspect.text.lower()) for o in opinions if not o.category)
        self._left.update(dict.fromkeys(t for t in left if t and t != OVERALL).keys())

    def tell(self, monitor: Monitor) -> None:
        for warning in self.warnings():
            monitor.warn(warning)
        if note := self.note():
            monitor.note(note)

    def warnings(self) -> Iterator[str]:
        names, total = self._scheme.info.names, self._taken.total()
        if total < _FEWEST_OPINIONS:
            return
        largest = max([*names, *self._own()], key=self._taken.__getitem__)
        share = self._taken[largest] / total
        if len(names) >= _FEWEST_CATEGORIES and share > 0.5 and largest.lower() != OVERALL:
            yield (
                f"'{largest}' takes most opinions ({share:.0%}). If that is too many, narrow its "
                f"description, split it, or add a category '{OVERALL}' for bare verdicts."
            )
        if unused := [name for name in self._own() if not self._taken[name]]:
            yield (
                f"No opinion fell under {_listed([*map(repr, unused)])}. If the reviews speak of "
                "that, use their words in a description, or add keywords in a codebook."
            )
        if twins := self._twins():
            yield (
                f"It is hard to tell {_listed([f'{a!r} from {b!r}' for a, b in twins])}. "
                "Merge them, or describe how they differ."
            )

    def note(self) -> str | None:
        """The commonest topics that no category took, with their numbers of texts."""
        common = [f"{topic} ({n:,})" for topic, n in self._left.most_common(_LISTED) if n > 1]
        if not common or self._taken.total() < _FEWEST_OPINIONS:
            return None
        return f"The commonest topics that no category took: {', '.join(common)}."

    def _own(self) -> list[str]:
        """A codebook answers for the categories that it names, not for those that it extends."""
        rules = self._scheme.rules
        if rules is None:
            return self._scheme.info.names
        replaced = rules.codebook.replaced_categories()
        return [name for name in rules.codebook.categories if name not in replaced]

    def _twins(self) -> list[tuple[str, str]]:
        places, queries, names = self._scheme.places, self._scheme.queries, self._scheme.info.names
        if places is not None:
            vectors, limit = unit(places[:, :-1]), _TWIN_PLACES
        elif queries is not None:
            vectors, limit = unit(queries), _TWIN_QUERIES
        else:
            return []
        likeness, own = np.triu(vectors @ vectors.T, 1), set(self._own())
        close = sorted(np.argwhere(likeness > limit).tolist(), key=lambda at: -likeness[*at])
        heirs = self._scheme.rules.codebook.replaced_categories() if self._scheme.rules else {}
        pairs = dict.fromkeys(tuple(heirs.get(names[i], names[i]) for i in at) for at in close)
        return [(a, b) for a, b in pairs if a != b and own & {a, b}]


def _listed(parts: Sequence[str]) -> str:
    more = f", and {len(parts) - _LISTED:,} more" if len(parts) > _LISTED else ""
    return ", or ".join(parts[:_LISTED]) + more
