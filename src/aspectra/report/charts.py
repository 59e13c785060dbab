"""The geometry of the trend's charts, in percentages of their boxes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from aspectra.summary.counts import Slice, Subject
from aspectra.summary.statistics import wilson

_TOPS = (0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)


class Point(NamedTuple):
    """One period's complaints and reviews, and the heights of their share and its interval."""

    complaints: int
    reviews: int
    sparse: bool
    height: float
    low: float
    high: float


class Series(NamedTuple):
    subject: Subject
    top: float
    points: list[Point]


def complaints_over_time(periods: Sequence[Slice], subjects: Sequence[Subject]) -> list[Series]:
    """On one scale, so that the charts can be compared."""
    counts = {s: [(p.of(s).negative, p.reviews) for p in periods] for s in subjects}
    # One review in a period that has just begun must not set the scale.
    enough = max(1, min(10, max((period.reviews for period in periods), default=0) // 4))
    highest = max((k / n for pairs in counts.values() for k, n in pairs if n >= enough), default=0)
    top = next(top for top in _TOPS if top >= min(1, highest * 1.1))

    def point(count: int, total: int) -> Point:
        shares = (count / total, *wilson(count, total)) if total else (0, 0, 0)
        return Point(
            count, total, total < enough, *(round(100 * min(share / top, 1), 1) for share in shares)
        )

    return [Series(s, top, [point(*pair) for pair in counts[s]]) for s in subjects]


def percent(share: float) -> str:
    """A share that is neither none nor all never reads as 0% or 100%."""
    if 0 < share < 0.1:
        return f"{max(100 * share, 0.1):.1f}%"
    return f"{min(round(100 * share), 100 - math.ceil(1 - share))}%"
