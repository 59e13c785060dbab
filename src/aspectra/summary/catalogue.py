"""The headings under which a ledger's opinions are counted, and each opinion's headings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from aspectra.summary.category_labels import is_verdict
from aspectra.summary.ledger import Ints, Ledger, Numbering
from aspectra.summary.specificity import Specificity, specificity
from aspectra.summary.spellings import group_aspects, group_topics, spelling_key

Kind = Literal["category", "topic", "aspect", "anything"]
# An aspect that is so often the subject of a bare verdict is a name for the whole thing. Less is
# needed of one that is written with a capital.
_WHOLE_SHARE, _NAME_SHARE, _FEWEST_VERDICTS = 0.4, 0.1, 2


@dataclass(frozen=True, slots=True, eq=False)
class Heading:
    """What a pile of like opinions is about. `number` is its place in its catalogue."""

    number: int
    kind: Kind
    name: str
    label: str
    specificity: Specificity = Specificity.SPECIFIC
    spellings: Sequence[str] = ()


ANYTHING = Heading(0, "anything", "", "Anything", Specificity.VERDICT)


class Catalogue:
    """`numbers` has, for each kind, every opinion's heading of that kind, or -1.

    `detail` is the kind that findings are made of: topics, or aspects for a model without them.
    `compared` are the names of the products or branches that the reviews are of.
    """

    def __init__(
        self, ledger: Ledger, labels: Mapping[str, str], compared: Collection[str] = ()
    ) -> None:
        self.texts, self.opinions = ledger.texts(), ledger.opinions()
        self.reviews = ledger.reviews
        self.headings = [ANYTHING]
        self.numbers: dict[Kind, Ints] = {"anything": np.zeros_like(self.opinions.text)}
        opinions = self.opinions

        for name in ledger.categories.names():
            level = Specificity.VERDICT if is_verdict(name) else Specificity.BROAD
            self._add("category", name, labels.get(name, name), level, [name])
        self._number("category", ledger.categories, opinions.category)

        names = ledger.topics.names()
        bare = np.array([*(specificity(name) == Specificity.VERDICT for name in names), False])
        verdicts = np.where(
            opinions.topic >= 0, bare[opinions.topic], self._are_verdicts(self.numbers["category"])
        )
        wholes = _names_of_the_whole(
            ledger, opinions.spelling, opinions.spelling[verdicts], compared
        )
        topics = group_topics(_commonest(ledger.topics, opinions.topic))
        aspects = group_aspects(_commonest(ledger.spellings, opinions.spelling), ledger.links)
        kinds: dict[Kind, dict[str, list[str]]] = {"topic": topics, "aspect": aspects}
        for kind, groups in kinds.items():
            for name, spellings in groups.items():
                level = Specificity.VERDICT if spelling_key(name) in wholes else specificity(name)
                if kind == "aspect" and ledger.capitals.get(name, 0) > 1:
                    level = max(level, Specificity.BROAD)
                self._add(kind, name, name, level, spellings)
        self._number("topic", ledger.topics, opinions.topic)
        self._number("aspect", ledger.spellings, opinions.spelling)
        has_topics = 2 * np.count_nonzero(opinions.topic >= 0) > len(opinions.topic)
        self.detail: Kind = "topic" if has_topics else "aspect"
        self.kinds = np.array([heading.kind for heading in self.headings])

    def _are_verdicts(self, numbers: Ints) -> np.ndarray:
        levels = [heading.specificity == Specificity.VERDICT for heading in self.headings]
        return np.array([*levels, False])[numbers]

    def _add(
        self, kind: Kind, name: str, label: str, level: Specificity, spellings: Sequence[str]
    ) -> None:
        self.headings.append(Heading(len(self.headings), kind, name, label, level, spellings))

    def _number(self, kind: Kind, numbering: Numbering, column: Ints) -> None:
        headings = {s: h.number for h in self.headings if h.kind == kind for s in h.spellings}
        table = np.array([*(headings[name] for name in numbering.names()), -1], np.int64)
        self.numbers[kind] = table[column]


def _occurrences(numbering: Numbering, column: Ints) -> dict[str, int]:
    names = numbering.names()
    counts = np.bincount(column[column >= 0], minlength=len(names))
    return dict(zip(names, counts.tolist(), strict=True))


def _commonest(numbering: Numbering, column: Ints) -> list[str]:
    counts = _occurrences(numbering, column)
    return sorted(counts, key=lambda name: -counts[name])


def _names_of_the_whole(
    ledger: Ledger, spellings: Ints, in_verdicts: Ints, compared: Collection[str]
) -> set[str]:
    """The product's own name: a compared group's, or that in sentences like "Acme is the worst"."""
    uses, found = _occurrences(ledger.spellings, spellings), set()
    groups = {spelling_key(name.lower()) for name in compared}
    groups |= {spelling_key(word) for name in compared for word in name.lower().split()[:1]}
    for words, verdicts in _occurrences(ledger.spellings, in_verdicts).items():
        is_name = ledger.capitals.get(words, 0) > 0
        share = _NAME_SHARE if is_name else _WHOLE_SHARE
        is_group = is_name and spelling_key(words) in groups
        if is_group or verdicts >= max(_FEWEST_VERDICTS, share * uses[words]):
            found.add(spelling_key(words))
    return found
