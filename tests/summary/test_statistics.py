from datetime import date, timedelta

import numpy as np
import pytest

from aspectra.summary.periods import divide
from aspectra.summary.statistics import (
    chance_of_difference,
    chance_of_rise,
    discoveries,
    regress,
    wilson,
)


def test_wilson_against_published_values():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert wilson(3, 3) == pytest.approx((0.4385, 1), abs=1e-4)


def test_fishers_test_by_hand():
    # Of the 70 ways to place four cases among eight, 16 put three in the last four, and one all.
    assert chance_of_rise([(1, 4, 3, 4)]) == pytest.approx(17 / 70)
    assert chance_of_rise([(5, 10, 0, 10)]) == pytest.approx(1)
    assert chance_of_difference(1, 4, 3, 4) == pytest.approx(34 / 70)


def test_strata_are_held_apart():
    # Each of two cases is as likely to fall before as after.
    assert chance_of_rise([(0, 1, 1, 1), (0, 3, 1, 3)]) == pytest.approx(1 / 4)
    assert chance_of_rise([(0, 1, 1, 1), (0, 0, 30, 30)]) == pytest.approx(1 / 2)


def test_least_squares_by_hand():
    made = np.array([1.0, 1, 1, 0, 0, 0])
    ratings = np.array([1.0, 2, 3, 4, 5, 6])
    effects, errors = regress(np.column_stack([made, np.ones(6)]), ratings)
    assert (effects[0], errors[0]) == pytest.approx((-3, (2 / 3) ** 0.5))
    assert np.isinf(regress(np.column_stack([made, made, np.ones(6)]), ratings)[1][:2]).all()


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
