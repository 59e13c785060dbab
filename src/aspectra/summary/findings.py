"""What the counts say: what goes with low ratings, what got worse, and what to fix first."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from aspectra.summary.counts import Breakdown, Slice, Subject
from aspectra.summary.statistics import chance_of_rise, discoveries

_FEWEST_RATED = 3
_RECENT_SHARE = 0.2


class RatingGap(NamedTuple):
    """The mean rating of the reviews that complain about a subject, and that of the rest."""

    subject: Subject
    reviews: int
    mean: float
    margin: float
    others: float


class Rise(NamedTuple):
    """Complaints about a subject and all reviews, before the recent periods and in them."""

    subject: Subject
    before: int
    before_total: int
    after: int
    after_total: int


def rating_gaps(breakdown: Breakdown, subjects: Sequence[Subject]) -> list[RatingGap]:
    """The lowest first, by the top of its interval, so that three angry reviews do not lead."""
    whole, gaps = breakdown.whole.rating, []
    for subject in subjects:
        own = breakdown.complainers_rating[subject]
        if _FEWEST_RATED <= own.count < whole.count and whole.variance > 1e-9:
            others = whole.without(own).value
            gaps.append(RatingGap(subject, own.count, own.value, own.margin(whole), others))
    return sorted(gaps, key=lambda gap: gap.mean + gap.margin)


def first_recent(periods: Sequence[Slice]) -> int:
    """The recent periods are the last that hold a fifth of the reviews. Some come before them."""
    wanted = _RECENT_SHARE * sum(period.reviews for period in periods)
    held = accumulate(period.reviews for period in reversed(periods))
    return max(1, len(periods) - 1 - sum(count < wanted for count in held))


def rises(periods: Sequence[Slice], subjects: Sequence[Subject]) -> list[Rise]:
    """The complaints that grew by more than chance explains, the largest rise first."""
    start = first_recent(periods)

    def count(subject: Subject, part: Sequence[Slice]) -> tuple[int, int]:
        return sum(p.of(subject).negative for p in part), sum(p.reviews for p in part)

    found = [Rise(s, *count(s, periods[:start]), *count(s, periods[start:])) for s in subjects]
    real = discoveries([chance_of_rise(*rise[1:]) for rise in found])
    return sorted(
        (rise for rise, is_real in zip(found, real, strict=True) if is_real),
        key=lambda rise: rise.before / rise.before_total - rise.after / rise.after_total,
    )


def priorities(breakdown: Breakdown, subjects: Sequence[Subject]) -> tuple[list[Subject], bool]:
    """What to fix, in order, and whether ratings had a say.

    With ratings, complaints are weighed by how much lower their reviews surely are rated. Without,
    they are weighed by the least share of the mentions that can be said to complain.
    """
    counts = {s: breakdown.whole.of(s) for s in subjects if breakdown.whole.of(s).negative}
    lost = {
        gap.subject: gap.reviews * max(0, gap.others - gap.mean - gap.margin)
        for gap in rating_gaps(breakdown, subjects)
    }
    # A few rated reviews cannot speak for many unrated ones.
    rated = any(lost.values()) and 2 * breakdown.whole.rating.count >= breakdown.whole.reviews

    def weight(subject: Subject) -> tuple[float, float]:
        own = counts[subject]
        return lost.get(subject, 0) * rated, own.negative * own.interval[0]

    return sorted(counts, key=weight, reverse=True), rated
