"""Apply a codebook's rules to stored results, and say what only a new analysis can do."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from aspectra.codebook.codebook import Codebook
from aspectra.codebook.rules import Rules
from aspectra.model.packaged_schemes import packaged_schemes
from aspectra.monitor import Monitor
from aspectra.result import Result

_LISTED = 8
_REMEDY = "run `aspectra analyze` on the reviews with this codebook"


class Recoding:
    def __init__(self, codebook: Codebook) -> None:
        self.codebook = codebook
        self._rules = Rules(codebook)
        self._stored: set[str] = set()
        self._changed = self._dropped = 0

    def apply(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            before, after = result.analysis.opinions, self._rules.decide(result.analysis)
            kept = tuple(opinion for opinion in after if opinion)
            self._stored.update(opinion.category for opinion in before if opinion.category)
            self._dropped += len(before) - len(kept)
            self._changed += sum(
                new not in (old, None) for old, new in zip(before, after, strict=True)
            )
            yield replace(result, analysis=replace(result.analysis, opinions=kept))

    def tell(self, monitor: Monitor) -> None:
        """Once every result has been through `apply`."""
        entries, extends = self.codebook.categories, self.codebook.extends
        monitor.note(
            f"Opinions that the codebook's rules changed: {self._changed:,}. "
            f"That they left out: {self._dropped:,}."
        )
        # A category with nothing but a name is described by that.
        read = [
            name
            for name, entry in entries.items()
            if entry.description
            or entry.examples
            or not (entry.topics or entry.keywords or entry.unless or entry.replaces)
        ]
        if unread := [name for name in read if name not in self._stored]:
            monitor.warn(
                f"Only rules were applied. The descriptions and examples of {_listed(unread)} need "
                f"a new analysis: {_REMEDY}."
            )
        elif read:
            monitor.note(
                f"A description or example that has changed needs a new analysis: {_REMEDY}."
            )
        base = packaged_schemes().get((extends or "").lower())
        strays = self._stored - {
            *entries,
            *self.codebook.replaced_categories(),
            *(base.names if base else ()),
        }
        if strays and (base or (entries and not extends)):
            monitor.warn(
                f"The codebook lacks the results' categories {_listed(sorted(strays))}. Opinions "
                "that no rule moved keep them until a new analysis."
            )


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(map(repr, names[:_LISTED])) + more
