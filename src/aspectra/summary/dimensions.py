"""Each review's day, period, rating and group, read from the user's columns."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import numpy as np

from aspectra.summary.ledger import Ints, Origin, Texts
from aspectra.summary.periods import Periods, divide
from aspectra.summary.ratings import Outcomes
from aspectra.tables.columns.choose import Columns
from aspectra.tables.columns.dates import ORDERS, date_rank, read_date
from aspectra.tables.profile import SAMPLE_SIZE

MOST_GROUPS, _MOST_COMPARED_PERIODS = 60, 12
# What `--by` takes besides the user's columns: the results file, and the text column.
ByOrigin = Literal["file", "column"]
BY_ORIGIN: tuple[ByOrigin, ...] = ("file", "column")


@dataclass(frozen=True)
class Groups:
    """What is compared. `numbers` has each text's group."""

    title: str
    names: list[str]
    numbers: Ints
    are_periods: bool = False


class Dimensions:
    """`days`, `period_numbers` (-1 for none) and `ratings` have an entry for each review."""

    def __init__(
        self,
        fields: Iterable[Mapping[str, Any]],
        columns: Columns,
        texts: Texts,
        origins: Sequence[Origin],
        by: ByOrigin | None,
        question: str,
    ) -> None:
        self.columns = columns
        self.days: list[date | None] = []
        self.ratings: list[float | None] = []
        cells = []
        for each in fields:
            self.days.append(columns.day(each))
            self.ratings.append(columns.rating(each))
            cells.append(columns.group(each) or "")
        self.periods, self.period_numbers = _periods(self.days)
        self.outcomes = None
        if any(rating is not None for rating in self.ratings):
            self.outcomes = Outcomes.of(np.array(self.ratings, float), question)

        self.groups: Groups | None = None
        if by:
            names = [getattr(origin, by) or "" for origin in origins]
            title = "file" if by == "file" else "text column"
            self.groups = _by_value(title, [names[number] for number in texts.origin.tolist()])
        elif columns.groups is not None:
            days = self.days if columns.groups == columns.dates else _as_days(columns, cells)
            if any(days):
                self.groups = _by_period(days, texts)
            else:
                self.groups = _by_value(columns.groups, [cells[n] for n in texts.review.tolist()])


def _periods(days: Sequence[date | None], **limit: int) -> tuple[Periods | None, Ints]:
    dated = Counter(filter(None, days))
    periods = divide(dated, **limit) if dated else None
    numbers: dict[date | None, int] = {day: periods.index(day) for day in dated} if periods else {}
    return periods, np.array([numbers.get(day, -1) for day in days], np.int64)


def _as_days(columns: Columns, cells: Sequence[str]) -> list[date | None]:
    """The compared column's days, if it is another column of dates."""
    values = [value for value in dict.fromkeys(cells) if value]
    if not values or date_rank(columns.groups or "", "", values[:SAMPLE_SIZE]) is None:
        return []
    readings = ({v: read_date(v, order) for v in values} for order in (columns.order, *ORDERS))
    days = max(readings, key=lambda reading: sum(map(bool, reading.values())))
    return [days.get(cell) for cell in cells]


def _by_period(days: Sequence[date | None], texts: Texts) -> Groups:
    periods, numbers = _periods(days, most=_MOST_COMPARED_PERIODS)
    assert periods
    labels = [*periods.labels, "(no date)"]
    present, places = np.unique(numbers % len(labels), return_inverse=True)
    return Groups(periods.unit, [labels[n] for n in present], places[texts.review], True)


def _by_value(title: str, values: Sequence[str]) -> Groups:
    """The largest groups, and then the rest together."""
    ranked = [value for value, _ in Counter(values).most_common()]
    numbers = {value: min(place, MOST_GROUPS) for place, value in enumerate(ranked)}
    names = [value or "(blank)" for value in ranked[:MOST_GROUPS]]
    if others := len(ranked[MOST_GROUPS:]):
        names.append(f"{others:,} more, together")
    return Groups(title, names, np.array([numbers[value] for value in values], np.int64))
