"""A few numbers for each text and opinion, from which everything is counted."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aspectra.opinions import Opinion, Polarity
from aspectra.summary.quotability import quotability

Ints = NDArray[np.int64]
_BLOCK = 1 << 16


class Feeling(IntEnum):
    """A request is negative, and is counted apart from the complaints."""

    COMPLAINT = 0
    NEUTRAL = 1
    PRAISE = 2
    REQUEST = 3
    ANY = 4


_FEELINGS = {
    Polarity.NEGATIVE: Feeling.COMPLAINT,
    Polarity.NEUTRAL: Feeling.NEUTRAL,
    Polarity.POSITIVE: Feeling.PRAISE,
}


def feeling_of(opinion: Opinion) -> Feeling:
    return Feeling.REQUEST if opinion.request else _FEELINGS[opinion.polarity]


class Origin(NamedTuple):
    """Where some texts came from. `file` is empty unless results files are read."""

    model: str
    scheme: str | None
    column: str | None
    file: str


class Texts(NamedTuple):
    """The texts that were read, as columns. A record's texts make one review."""

    review: Ints
    origin: Ints


class Opinions(NamedTuple):
    """Their opinions, as columns. A name is its number, or -1; `confidence` is in percent."""

    text: Ints
    category: Ints
    topic: Ints
    spelling: Ints
    feeling: Ints
    confidence: Ints
    quotability: Ints


class Numbering(dict[str | None, int]):
    """Numbers names as they are first looked up."""

    def __init__(self) -> None:
        super().__init__({None: -1, "": -1})

    def __missing__(self, name: str) -> int:
        self[name] = number = len(self) - 2
        return number

    def names(self) -> list[str]:
        return [name for name in list(self) if name]


class _Rows:
    """Rows of integers. Full blocks are compressed, to a few bytes a row."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._blocks: list[bytes] = []
        self._last = array("i")

    def extend(self, numbers: list[int]) -> None:
        self._last.fromlist(numbers)
        if len(self._last) >= _BLOCK:
            self._blocks.append(zlib.compress(self._last.tobytes(), 1))
            self._last = array("i")

    def columns(self) -> Ints:
        raw = b"".join([*map(zlib.decompress, self._blocks), self._last.tobytes()])
        rows = np.frombuffer(raw, np.intc).reshape(-1, self._width)
        return np.ascontiguousarray(rows.T, np.int64)


class Ledger:
    """`links` counts each spelling's entities.

    `capitals` is how much more often it has a capital inside a sentence than it has none. `quotes`
    has the most quotable opinion for each category, topic and feeling.
    """

    def __init__(self) -> None:
        self.origins: dict[Origin, int] = {}
        self.categories, self.topics, self.spellings = Numbering(), Numbering(), Numbering()
        self.links: defaultdict[tuple[str, str | None], int] = defaultdict(int)
        self.capitals: defaultdict[str, int] = defaultdict(int)
        self.quotes: dict[tuple[str | None, str | None, Feeling], tuple[int, Opinion]] = {}
        self.reviews = self.size = 0
        self._record = -1
        self._texts, self._opinions = _Rows(len(Texts._fields)), _Rows(len(Opinions._fields))

    def add(self, opinions: Sequence[Opinion], record: int, origin: int) -> None:
        """Enter a text that was read."""
        self.reviews += record != self._record
        self._record = record
        numbers: list[int] = []
        for opinion in opinions:
            words = None
            if opinion.aspect:
                words = " ".join(opinion.aspect.text.lower().split())
                self.links[words, opinion.entity.id if opinion.entity else None] += 1
                written = opinion.aspect.text
                if written[:1].islower():
                    self.capitals[words] -= 1
                elif opinion.sentence and opinion.sentence.start < opinion.aspect.start:
                    self.capitals[words] += written[:1].isupper() and not written.isupper()
            feeling, merit = feeling_of(opinion), quotability(opinion)
            category, topic = self.categories[opinion.category], self.topics[opinion.topic]
            spelling, percent = self.spellings[words], int(100 * opinion.confidence)
            numbers += (self.size, category, topic, spelling, feeling, percent, merit)
            key = (opinion.category, opinion.topic, feeling)
            if merit > self.quotes.get(key, (-1,))[0]:
                self.quotes[key] = (merit, opinion)
        self._texts.extend([self.reviews - 1, origin])
        self._opinions.extend(numbers)
        self.size += 1

    def texts(self) -> Texts:
        return Texts(*self._texts.columns())

    def opinions(self) -> Opinions:
        return Opinions(*self._opinions.columns())
