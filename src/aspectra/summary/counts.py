"""Count some or all of the reviews under each heading."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from aspectra.summary.catalogue import Catalogue, Heading, Kind
from aspectra.summary.ledger import Feeling, Ints
from aspectra.summary.quotability import DOUBTFUL

_FEELINGS = len(Feeling)
_LOW = (1 << 32) - 1


@dataclass(frozen=True, slots=True)
class Tally:
    """How many texts or reviews hold each polarity about one category, topic or aspect.

    One with two polarities counts under each, and once in `mentions`. A request is not `negative`.
    """

    name: str
    label: str
    negative: int
    neutral: int
    positive: int
    mentions: int
    requests: int = 0


class Piles:
    """For each number and feeling, the distinct units, which are texts or reviews."""

    def __init__(self, numbers: Ints, feelings: Ints, units: Ints, size: int) -> None:
        kept = numbers >= 0
        first = numbers[kept] * _FEELINGS
        piles = np.concatenate([first + feelings[kept], first + Feeling.ANY])
        keys = np.sort(piles << 32 | np.tile(units[kept], 2))
        self._keys = keys[np.diff(keys, prepend=-1) > 0]
        self.counts = np.bincount(self._keys >> 32, minlength=size * _FEELINGS).reshape(
            size, _FEELINGS
        )

    def units(self, number: int, feeling: Feeling) -> Ints:
        pile = number * _FEELINGS + feeling
        start, end = self._keys.searchsorted([pile << 32, (pile + 1) << 32])
        units: Ints = self._keys[start:end] & _LOW
        return units

    def tally(self, number: int, name: str, label: str) -> Tally:
        negative, neutral, positive, requests, mentions = self.counts[number].tolist()
        return Tally(name, label, negative, neutral, positive, mentions, requests)


class Counts:
    """Numbers of reviews, among the chosen `texts`. With `sure`, doubtful opinions are left out."""

    def __init__(
        self, catalogue: Catalogue, texts: NDArray[np.bool_] | None = None, *, sure: bool = False
    ) -> None:
        self.catalogue, opinions = catalogue, catalogue.opinions
        texts = np.ones(len(catalogue.texts.review), bool) if texts is None else texts
        reviews = catalogue.texts.review[texts]
        self.members: Ints = reviews[np.diff(reviews, prepend=-1) > 0]
        self.reviews = len(self.members)
        chosen = np.flatnonzero(texts[opinions.text])
        if sure:
            chosen = chosen[opinions.confidence[chosen] >= 100 * DOUBTFUL]
        self.opinions = len(chosen)
        numbers = np.concatenate([each[chosen] for each in catalogue.numbers.values()])
        self._each = np.tile(chosen, len(catalogue.numbers))[numbers >= 0]
        self._numbers = numbers[numbers >= 0]
        self._piles = self._pile(self._numbers, self._each)

    def of(self, heading: Heading, feeling: Feeling = Feeling.ANY) -> int:
        return int(self._piles.counts[heading.number, feeling])

    def tally(self, heading: Heading) -> Tally:
        return self._piles.tally(heading.number, heading.name, heading.label)

    def holders(self, heading: Heading, feeling: Feeling) -> Ints:
        """The numbers of the reviews that hold such an opinion, in order."""
        return self._piles.units(heading.number, feeling)

    def ranked(self, kind: Kind, feeling: Feeling = Feeling.ANY) -> list[Heading]:
        """The headings of a kind that some review feels so about, the commonest first."""
        counts = self._piles.counts[:, feeling]
        numbers = np.flatnonzero(counts)
        numbers = numbers[self.catalogue.kinds[numbers] == kind]
        numbers = numbers[np.argsort(-counts[numbers], kind="stable")]
        return [self.catalogue.headings[number] for number in numbers.tolist()]

    def under(self, heading: Heading, feeling: Feeling = Feeling.ANY) -> Ints:
        """The numbers of such opinions. Those of one feeling have the most quotable first."""
        piles, opinions = self._by_pile
        first, last = (0, Feeling.ANY) if feeling == Feeling.ANY else (feeling, feeling)
        start = piles.searchsorted(heading.number * _FEELINGS + first)
        return opinions[start : piles.searchsorted(heading.number * _FEELINGS + last, "right")]

    def is_sure(self, heading: Heading, feeling: Feeling) -> bool:
        """Whether any such opinion is beyond doubt."""
        best = self.under(heading, feeling)
        return len(best) > 0 and self.catalogue.opinions.confidence[best[0]] >= 100 * DOUBTFUL

    def within(self, heading: Heading, kind: Kind, most: int) -> list[tuple[Heading, Tally]]:
        """The commonest headings of another kind among its opinions: a category's topics, say."""
        opinions = self.under(heading)
        numbers = self.catalogue.numbers[kind][opinions]
        opinions = opinions[numbers >= 0]
        present, places = np.unique(numbers[numbers >= 0], return_inverse=True)
        piles = self._pile(places, opinions, len(present))
        order = np.argsort(-piles.counts[:, Feeling.ANY], kind="stable")[:most].tolist()
        found = ((place, self.catalogue.headings[present[place]]) for place in order)
        return [(each, piles.tally(place, each.name, each.label)) for place, each in found]

    def usual_category(self, heading: Heading, feeling: Feeling) -> Heading | None:
        """The one that most of such opinions have, which may be none."""
        numbers = self.catalogue.numbers["category"][self.under(heading, feeling)]
        usual = int(np.bincount(numbers + 1, minlength=1).argmax()) - 1
        return self.catalogue.headings[usual] if usual >= 0 else None

    def _pile(self, numbers: Ints, opinions: Ints, size: int | None = None) -> Piles:
        catalogue = self.catalogue
        reviews = catalogue.texts.review[catalogue.opinions.text[opinions]]
        size = len(catalogue.headings) if size is None else size
        return Piles(numbers, catalogue.opinions.feeling[opinions], reviews, size)

    @cached_property
    def _by_pile(self) -> tuple[Ints, Ints]:
        opinions = self.catalogue.opinions
        piles = self._numbers * _FEELINGS + opinions.feeling[self._each]
        order = np.argsort(piles * 1024 - opinions.quotability[self._each], kind="stable")
        return piles[order], self._each[order]
