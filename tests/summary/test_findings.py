from datetime import date, timedelta

import pytest

from aspectra import Opinion, Polarity
from aspectra.summary import findings
from aspectra.summary.counts import Breakdown, Remark, Review, Subject
from aspectra.summary.periods import divide
from aspectra.summary.statistics import chance_of_rise, discoveries, wilson

A, B = Subject("category", "a"), Subject("category", "b")


def test_wilson_against_published_values():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert wilson(3, 3) == pytest.approx((0.4385, 1), abs=1e-4)


def test_fishers_test_by_hand():
    # Of the 70 ways to place four cases among eight, 16 put three in the last four, and one all.
    assert chance_of_rise(1, 4, 3, 4) == pytest.approx(17 / 70)
    assert chance_of_rise(5, 10, 0, 10) == pytest.approx(1)


def test_one_small_chance_among_many_is_no_discovery():
    assert discoveries([0.04]) == [True]
    assert not any(discoveries([0.04, 0.5, 0.6, 0.7]))
    assert discoveries([0.02, 0.9, 0.024, 0.8]) == [True, False, True, False]


@pytest.mark.parametrize(
    ("days", "unit", "first"),
    [(5, "day", "1 Jan 2024"), (100, "week", "1 Jan 2024"), (400, "month", "Jan 2024")],
)
def test_the_unit_fits_the_span(days, unit, first):
    periods = divide({date(2024, 1, 1) + timedelta(n): 10 for n in range(days)})
    assert (periods.unit, periods.labels[0].removesuffix(" and before")) == (unit, first)


def test_a_stray_date_joins_the_first_period_or_the_last():
    strays = {date(1999, 1, 1): 1, date(2042, 1, 1): 1}
    periods = divide(strays | {date(2024, 2, 3): 500, date(2025, 3, 3): 500})
    assert periods.labels[-1] == "Mar 2025 and after"
    assert periods.labels[:2] == ["Feb 2024 and before", "Mar 2024"]
    assert [periods.index(date(1999, 1, 1)), periods.index(date(2025, 3, 3))] == [0, 13]


def counted(reviews):
    breakdown = Breakdown(periods=5, groups=0)
    for row, (subjects, rating, period) in enumerate(reviews):
        remarks = [Remark(Opinion(polarity=Polarity.NEGATIVE), s, None) for s in subjects]
        breakdown.add(Review(row, remarks, rating, period))
    return breakdown


def test_only_a_real_rise_is_reported():
    def complaints(period, i):
        return [A] * (i < (20 if period == 4 else 4)) + [B] * (i < (6 if period == 4 else 5))

    breakdown = counted((complaints(p, i), None, p) for p in range(5) for i in range(50))
    assert findings.rises(breakdown.periods, [A, B]) == [(A, 16, 200, 20, 50)]


def test_a_rarer_complaint_comes_first_if_it_goes_with_worse_ratings():
    reviews = [([A, A], 4, 0)] * 30 + [([B], 1, 0)] * 20 + [([], 5, 0)] * 50
    assert findings.priorities(counted(reviews), [A, B]) == ([B, A], True)
    assert findings.priorities(counted((s, None, 0) for s, *_ in reviews), [B, A]) == (
        [A, B],
        False,
    )
    gap = findings.rating_gaps(counted(reviews), [A, B])[0]
    assert (gap.subject, gap.reviews, gap.mean, gap.others) == (B, 20, 1, 370 / 80)


def test_noise_in_a_few_ratings_does_not_outweigh_many_complaints():
    reviews = [([A], 1 + i % 2, 0) for i in range(400)] + [([B], 1, 0)] * 3
    assert findings.priorities(counted(reviews), [B, A]) == ([A, B], False)
