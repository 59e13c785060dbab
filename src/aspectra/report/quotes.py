"""The quotes behind the counts: all of them or, when they would not fit, an even sample."""

import html
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from aspectra.opinions import POLARITIES, Opinion, Polarity, Span
from aspectra.result import to_json
from aspectra.summary.counts import Remark, Review, Subject

BUDGET = 6_500_000  # bytes
ASPECT, EXPRESSION, EXPLAINED = 1, 2, 4
_LONGEST = 360
_SHOWN_LENGTHS = range(30, 151)
# A click on one period or group needs fewer quotes than a click on the whole.
_SLICE_SHARE = 1 / 8
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_TURNS = re.compile("[\u202a-\u202e\u2066-\u2069]")


class Piece(NamedTuple):
    """A stretch of a sentence, and the sum of its marks."""

    text: str
    marks: int


@dataclass(frozen=True)
class Quotes:
    """`rows` is JSON, in the order that report.js names. `best` is each subject's one to show."""

    rows: list[str]
    opinions: int
    best: dict[tuple[Subject, Polarity], tuple[int, Opinion]]


def pieces(opinion: Opinion) -> list[Piece]:
    """The sentence, cut where its marks change. Of a long one, the part around the opinion."""
    sentence = opinion.sentence or opinion.aspect or opinion.expression
    if sentence is None:
        return []
    marked: list[tuple[Span | None, int]] = [(opinion.aspect, ASPECT)]
    marked.append((opinion.expression, EXPRESSION))
    marked += [(w, EXPLAINED) for w in (opinion.explanation.words if opinion.explanation else ())]
    spans = [(s.start - sentence.start, s.end - sentence.start, mark) for s, mark in marked if s]
    length = len(sentence.text)
    first = max(0, min((spans[0][0] if spans else 0) - _LONGEST // 2, length - _LONGEST))
    last = min(length, first + _LONGEST)
    cuts = sorted({first, last, *(at for span in spans for at in span[:2] if first < at < last)})
    found = [
        Piece(readable(sentence.text[a:b]), sum({m for start, end, m in spans if start <= a < end}))
        for a, b in pairwise(cuts)
    ]
    return [Piece("…", 0)] * (first > 0) + found + [Piece("…", 0)] * (last < length)


def readable(text: str) -> str:
    """Without the line-break tags and entities of scraped text, or marks that reverse a line."""
    return _TURNS.sub("", html.unescape(_LINE_BREAK.sub(" ", text)))


def gather(
    reviews: Callable[[], Iterable[Review]],
    shown: Mapping[Subject, int],
    sliced: Collection[Subject],
) -> Quotes:
    """`shown` numbers the page's subjects. Those in `sliced` are also shown by period and group."""
    sizes: Counter[_Cell] = Counter()
    best: dict[tuple[Subject, Polarity], tuple[int, Opinion]] = {}
    rows: list[str] = []
    opinions = size = 0
    for review in reviews():
        for remark in review.remarks:
            opinions += 1
            sizes.update(_cells(review, remark, shown, sliced))
            for subject in filter(shown.__contains__, remark.subjects):
                key, own = (subject, remark.opinion.polarity), (review.row, remark.opinion)
                best[key] = max(best.get(key, own), own, key=lambda pair: _quotability(pair[1]))
            if size <= BUDGET:
                rows.append(_row(review, remark, shown))
                size += len(rows[-1].encode()) + 1

    if size > BUDGET:
        # A quote is in several lists, so this many places in them make fewer quotes.
        places = 1.2 * BUDGET * len(rows) / size
        quota = bisect_right(range(1, opinions), places, key=lambda q: _places(sizes, q))
        rows = list(_sample(reviews(), shown, sliced, sizes, quota))
        while sum(len(row.encode()) + 1 for row in rows) > BUDGET:
            del rows[::8]
    return Quotes(rows, opinions, best)


class _Cell(NamedTuple):
    """A list that a click can open, and its share of the quota."""

    key: Hashable
    share: float

    def wants(self, quota: int) -> int:
        return max(1, int(quota * self.share))


def _cells(
    review: Review, remark: Remark, shown: Mapping[Subject, int], sliced: Collection[Subject]
) -> Iterator[_Cell]:
    polarity = remark.opinion.polarity
    for subject in (None, *filter(shown.__contains__, remark.subjects)):
        yield _Cell((subject, polarity), 1)
        if subject is None or subject in sliced:
            for part in (("period", review.period), ("group", review.group)):
                if part[1] is not None:
                    yield _Cell((subject, polarity, part), _SLICE_SHARE)
    if remark.category in shown and remark.aspect in shown:
        yield _Cell((remark.category, polarity, remark.aspect), 0)


def _places(sizes: Mapping[_Cell, int], quota: int) -> int:
    return sum(min(size, cell.wants(quota)) for cell, size in sizes.items())


def _sample(
    reviews: Iterable[Review],
    shown: Mapping[Subject, int],
    sliced: Collection[Subject],
    sizes: Mapping[_Cell, int],
    quota: int,
) -> Iterator[str]:
    """Each list gets its quota, at even steps through the file."""
    seen: Counter[_Cell] = Counter()
    for review in reviews:
        for remark in review.remarks:
            taken = False
            for cell in _cells(review, remark, shown, sliced):
                taken |= seen[cell] * cell.wants(quota) % sizes[cell] < cell.wants(quota)
                seen[cell] += 1
            if taken:
                yield _row(review, remark, shown)


def _row(review: Review, remark: Remark, shown: Mapping[Subject, int]) -> str:
    opinion, found = remark.opinion, remark.opinion.explanation
    row: list[Any] = [
        review.row,
        [part for piece in pieces(opinion) for part in piece],
        POLARITIES.index(opinion.polarity),
        round(100 * opinion.confidence),
        *(shown.get(s) if s else None for s in (remark.category, remark.aspect)),
        review.period,
        review.group,
        review.day,
        review.rating,
    ]
    if found:
        words = [[word.text[:_LONGEST], word.score] for word in found.words[:5]]
        related = [[entity.label[:_LONGEST], entity.score] for entity in found.entities[:5]]
        row.append([found.mode.value, words, opinion.entity and opinion.entity.label, related])
    return for_script(row)


def for_script(value: Any) -> str:
    """JSON that cannot end the script element that holds it."""
    return to_json(value, compact=True).replace("<", "\\u003c")


def _quotability(opinion: Opinion) -> tuple[bool, bool, float]:
    fits = opinion.sentence is not None and len(opinion.sentence.text) in _SHOWN_LENGTHS
    return fits, opinion.expression is not None, opinion.confidence
