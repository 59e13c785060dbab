"""Differences that chance does not explain: between groups, and between recent and earlier."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from aspectra.summary.catalogue import Heading
from aspectra.summary.counts import Counts
from aspectra.summary.ledger import Feeling, Ints
from aspectra.summary.statistics import chance_of_difference, chance_of_rise, discoveries

_RECENT_SHARE = 0.2


class Rise(NamedTuple):
    """Complaints under a heading and all reviews, before the recent periods and in them.

    One that is `of_mix` shows in these totals, and not once each group is set against itself.
    """

    heading: Heading
    before: int
    before_total: int
    after: int
    after_total: int
    of_mix: bool = False


def per_period(periods: Ints, reviews: Ints, size: int) -> list[int]:
    """How many of these reviews each period has. `periods` is every review's, or -1."""
    counts: list[int] = np.bincount(periods[reviews] + 1, minlength=size + 1)[1:].tolist()
    return counts


def first_recent(reviews: Sequence[int]) -> int:
    """The recent periods are the last that hold a fifth of the reviews. Some come before them."""
    wanted = _RECENT_SHARE * sum(reviews)
    return max(1, len(reviews) - 1 - sum(held < wanted for held in accumulate(reversed(reviews))))


def rises(
    whole: Counts, groups: Sequence[Counts], periods: Ints, start: int, headings: Sequence[Heading]
) -> list[Rise]:
    """The complaints that grew from the period `start` on, the largest rise first.

    With `groups`, a rise must also hold within them. Otherwise a product that has only lately
    been reviewed would pass for a decline in the others.
    """
    halves = np.where(periods < 0, -1, periods >= start)

    def stratum(counts: Counts, totals: list[int], heading: Heading) -> tuple[int, int, int, int]:
        before, after = per_period(halves, counts.holders(heading, Feeling.COMPLAINT), 2)
        return before, totals[0], after, totals[1]

    totals = per_period(halves, whole.members, 2)
    pooled = [stratum(whole, totals, heading) for heading in headings]
    real = held = discoveries([chance_of_rise([each]) for each in pooled])
    if groups and any(real):
        sized = [(group, per_period(halves, group.members, 2)) for group in groups]
        held = discoveries([chance_of_rise(stratum(*g, h) for g in sized) for h in headings])
    found = [
        Rise(heading, *each, of_mix=not holds)
        for heading, each, is_real, holds in zip(headings, pooled, real, held, strict=True)
        if is_real
    ]
    return sorted(found, key=lambda r: r.before / r.before_total - r.after / r.after_total)


def differences(
    groups: Sequence[Counts], piles: Sequence[tuple[Heading, Feeling]]
) -> dict[tuple[int, int], bool]:
    """The (group, pile) whose share differs from that of all other groups, and if it is higher."""
    total, chances, higher = sum(group.reviews for group in groups), [], {}
    for column, pile in enumerate(piles):
        counts = [group.of(*pile) for group in groups]
        cases = sum(counts)
        for row, (group, count) in enumerate(zip(groups, counts, strict=True)):
            rest = total - group.reviews
            chances.append(chance_of_difference(count, group.reviews, cases - count, rest))
            higher[row, column] = count * total > cases * group.reviews
    real = discoveries(chances)
    return {cell: is_higher for (cell, is_higher), r in zip(higher.items(), real, strict=True) if r}
