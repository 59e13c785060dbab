"""Divide the reviews' dates into periods that a chart can show."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate

_MOST = 24
# With fewer reviews in a period, its share is noise, so longer periods are preferred.
_WANTED_REVIEWS = 10
_FEWEST = 8
# A few stray dates must not flatten the chart, so the first and last periods take them in.
_STRAY_SHARE = 0.01
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()


def spelt(day: date) -> str:
    return f"{day.day} {_MONTHS[day.month - 1]} {day.year}"


# Each unit's first day for any date, and its name for the period that starts then.
_UNITS: dict[str, tuple[Callable[[date], date], Callable[[date], str]]] = {
    "day": (lambda d: d, spelt),
    "week": (lambda d: d - timedelta(d.weekday()), spelt),
    "month": (lambda d: d.replace(day=1), lambda d: f"{_MONTHS[d.month - 1]} {d.year}"),
    "quarter": (
        lambda d: date(d.year, d.month - (d.month - 1) % 3, 1),
        lambda d: f"Q{(d.month + 2) // 3} {d.year}",
    ),
    "year": (lambda d: date(d.year, 1, 1), lambda d: str(d.year)),
}


@dataclass(frozen=True)
class Periods:
    """Consecutive periods. One with an open start or end also holds all that is beyond it."""

    unit: str
    starts: tuple[date, ...]
    open_start: bool
    open_end: bool
    first: date
    last: date

    def index(self, day: date) -> int:
        return max(0, bisect_right(self.starts, day) - 1)

    def name(self, index: int) -> str:
        return _UNITS[self.unit][1](self.starts[index])

    @property
    def labels(self) -> list[str]:
        labels = list(map(_UNITS[self.unit][1], self.starts))
        if self.open_start:
            labels[0] += " and before"
        if self.open_end:
            labels[-1] += " and after"
        return labels


def divide(counts: Mapping[date, int], most: int = _MOST) -> Periods:
    """The shortest unit that gives few enough periods, from the number of reviews on each day."""
    days, total = sorted(counts), sum(counts.values())
    held = list(accumulate(counts[day] for day in days))
    strays = max(total * _STRAY_SHARE, total >= 20)
    start, end = days[bisect_right(held, strays)], days[bisect_left(held, total - strays)]
    # The first and last dates are strays only if they lie far off.
    reach = (end - start) / 4
    start = next(day for day in days if day >= start - reach)
    end = next(day for day in reversed(days) if day <= end + reach)
    calendar = [start + timedelta(n) for n in range((end - start).days + 1)]
    wanted = min(most, max(total // _WANTED_REVIEWS, _FEWEST))
    options = {unit: sorted(set(map(floor, calendar))) for unit, (floor, _) in _UNITS.items()}
    # Dates such as "March 2024" say nothing of days or weeks.
    units = list(options)[2 * all(day.day == 1 for day in days) :]
    unit = next((unit for unit in units if len(options[unit]) <= wanted), "year")
    starts = tuple(options[unit][-most:])
    open_end = _UNITS[unit][0](days[-1]) > starts[-1]
    return Periods(unit, starts, days[0] < starts[0], open_end, days[0], days[-1])
