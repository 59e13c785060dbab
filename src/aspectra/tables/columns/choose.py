"""Find the columns of dates, ratings and groups. No other column of the user's is read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from typing import Any

from aspectra.errors import InputError
from aspectra.monitor import Monitor
from aspectra.tables.columns.dates import (
    ORDERS,
    DateOrder,
    date_rank,
    find_order,
    is_date,
    read_date,
)
from aspectra.tables.columns.ratings import Scale, rating_rank, scale_of
from aspectra.tables.columns.text import find_column
from aspectra.tables.profile import TableProfile
from aspectra.tables.table import as_text, look_up

_Rank = Callable[[str, str, Sequence[str]], tuple[int, ...] | None]


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """For a date or rating column, None means find it, and "none" means do without."""

    by: str | None = None
    date_column: str | None = None
    rating_column: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *ORDERS):
            raise InputError(f"--date-order is dmy or mdy, not '{self.date_order}'.")


@dataclass(frozen=True)
class Columns:
    dates: str | None
    order: DateOrder
    ratings: str | None
    groups: str | None
    scale: Scale = field(default_factory=Scale)

    def day(self, fields: Mapping[str, Any]) -> date | None:
        return read_date(_cell(fields, self.dates), self.order)

    def rating(self, fields: Mapping[str, Any]) -> float | None:
        return self.scale.read(_cell(fields, self.ratings))

    def group(self, fields: Mapping[str, Any]) -> str | None:
        return " ".join(_cell(fields, self.groups).split()) if self.groups is not None else None


def choose_columns(
    found: TableProfile, options: ReportOptions, monitor: Monitor, *, besides: Sequence[str] = ()
) -> Columns:
    """`besides` are the text columns. This may ask about the dates, so do it before slow work."""
    if not found.records:
        return Columns(None, "dmy", None, None)
    samples = {n: p.sample for n, p in found.columns.items() if n not in besides and p.sample}

    def named(wanted: str) -> str:
        if (column := find_column(found, wanted)) in besides:
            raise InputError(f"'{column}' holds the reviews. Name another column for the report.")
        return column

    def choose(
        what: str, wanted: str | None, rank: _Rank, fits: Callable[[Sequence[str]], bool]
    ) -> str | None:
        if wanted is None:
            captions = found.table.captions
            ranks = {n: r for n in samples if (r := rank(n, captions.get(n, ""), samples[n]))}
            if column := min(ranks, key=ranks.__getitem__, default=None):
                monitor.note(f"Took '{column}' as the {what} column; --{what}-column changes it.")
            elif samples:
                monitor.note(f"Found no {what} column for the report; --{what}-column names one.")
            return column
        if wanted.lower() == "none" and wanted not in found.columns:
            return None
        sample = samples.get(column := named(wanted), [])
        if not fits(sample):
            holds = f"has values such as '{sample[0][:40]}'" if sample else "is empty"
            raise InputError(f"The column '{column}' {holds}, and no {what}s. Name another.")
        return column

    groups = named(options.by) if options.by is not None else None
    dates = choose("date", options.date_column, date_rank, lambda cells: any(map(is_date, cells)))
    ratings = choose(
        "rating", options.rating_column, rating_rank, lambda cells: scale_of(cells).share(cells) > 0
    )
    scale = scale_of(samples[ratings]) if ratings else Scale()
    if scale.note:
        monitor.note(f"The column '{ratings}' has no numbers. {scale.note}")
    order = next((each for each in ORDERS if each == options.date_order), None)
    if dates and not order:
        records = islice(found.table.read(), found.records)
        order = find_order(dates, (_cell(record.values, dates) for record in records), monitor)
    return Columns(dates, order or "dmy", ratings, groups, scale)


def _cell(fields: Mapping[str, Any], column: str | None) -> str:
    return "" if column is None else as_text(look_up(fields, column))
