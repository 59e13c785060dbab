"""Find the columns of dates, ratings and groups. No other column of the user's is read."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from typing import Any

from aspectra.errors import InputError
from aspectra.monitor import Monitor
from aspectra.tables.columns.dates import ORDERS, DateOrder, read_date
from aspectra.tables.columns.text import find_column
from aspectra.tables.columns.vocabulary import name_words
from aspectra.tables.profile import TableProfile
from aspectra.tables.table import as_text, look_up

_DATE_WORDS = frozenset(
    "date datetime time timestamp created posted published submitted reviewed at when day month "
    "year datum fecha".split()
)
_OTHER_DATES = frozenset(
    "birth birthday dob born joined member signup registered account reply replied owner "
    "scraped crawled exported seen".split()
)
_LESSER_DATES = frozenset(
    "updated modified edited added order purchase delivery stay visit response year".split()
)
_OWN_WORDS = frozenset("review reviews reviewer reviewed user".split())
_RATING_WORDS = (
    "rating",
    "stars",
    "star",
    "overall",
    "ratings",
    "score",
    "nps",
    "csat",
    "satisfaction",
)
_SPELT = {word: n for n, word in enumerate("one two three four five".split(), 1)}
_OTHER_NUMBERS = frozenset(
    "count total helpful helpfulness votes average avg mean confidence sentiment".split()
)
_RATING = re.compile(
    r"(?:rated )?(\d{1,3}(?:[.,]\d+)?)(?: ?(?:/|out of|of) ?\d+(?:\.0)?)?(?: ?(?:stars?|★))?"
    r"(?: ?[-=:(] ?[^\W\d].{0,30})?"
)
_READABLE_SHARE = 0.7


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
    top_rating: float = math.inf

    def day(self, fields: Mapping[str, Any]) -> date | None:
        return read_date(_cell(fields, self.dates), self.order)

    def rating(self, fields: Mapping[str, Any]) -> float | None:
        rating = read_rating(_cell(fields, self.ratings))
        return rating if rating is not None and rating <= self.top_rating else None

    def group(self, fields: Mapping[str, Any]) -> str | None:
        return " ".join(_cell(fields, self.groups).split()) if self.groups is not None else None


def read_rating(cell: str) -> float | None:
    """As in 4, "4,5", "4/5", "4.0 out of 5 stars", "4 - Good", "FOUR" and "★★★★☆"."""
    cell = cell.strip().lower().replace("\ufe0f", "")
    if cell and not cell.strip("★⭐☆"):
        return float(len(cell.replace("☆", "")))
    match = _RATING.fullmatch(str(_SPELT.get(cell, cell)))
    return float(match[1].replace(",", ".")) if match else None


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
        what: str, wanted: str | None, ranks: Mapping[str, Any], reads: Callable[[str], bool]
    ) -> str | None:
        if wanted is None:
            readable = [name for name in ranks if _share(samples[name], reads) >= _READABLE_SHARE]
            if column := min(readable, key=ranks.__getitem__, default=None):
                monitor.note(f"Took '{column}' as the {what} column; --{what}-column changes it.")
            elif samples:
                monitor.note(f"Found no {what} column for the report; --{what}-column names one.")
            return column
        if wanted.lower() == "none" and wanted not in found.columns:
            return None
        sample = samples.get(column := named(wanted), [])
        if not any(map(reads, sample)):
            holds = f"has values such as '{sample[0][:40]}'" if sample else "is empty"
            raise InputError(f"The column '{column}' {holds}, and no {what}s. Name another.")
        return column

    groups = named(options.by) if options.by is not None else None
    dates = choose("date", options.date_column, _date_ranks(samples), _is_date)
    ratings = choose(
        "rating",
        options.rating_column,
        _rating_ranks(samples),
        lambda c: read_rating(c) is not None,
    )
    order = next((each for each in ORDERS if each == options.date_order), None)
    if dates and not order:
        records = islice(found.table.read(), found.records)
        order = _order(dates, (_cell(record.values, dates) for record in records), monitor)
    top = _usual_top(samples[ratings]) if ratings else math.inf
    return Columns(dates, order or "dmy", ratings, groups, top)


def _cell(fields: Mapping[str, Any], column: str | None) -> str:
    return "" if column is None else as_text(look_up(fields, column))


def _share(sample: Sequence[str], test: Callable[[str], bool]) -> float:
    return sum(map(test, sample)) / len(sample)


def _is_date(cell: str) -> bool:
    return any(read_date(cell, order) for order in ORDERS)


def _is_ambiguous(cell: str) -> bool:
    return len({read_date(cell, order) for order in ORDERS} - {None}) > 1


def _date_ranks(samples: Mapping[str, Sequence[str]]) -> dict[str, tuple[bool, ...]]:
    """The columns that may hold the review's date, the likeliest lowest."""
    ranks = {}
    for name, sample in samples.items():
        words = set(name_words(name))
        named = bool(words & (_DATE_WORDS | _LESSER_DATES) and "id" not in words)
        # Many a number is some day's Unix time, and many a sentence names a day.
        spelt = _share(sample, lambda c: len(c) < 40 and not c.replace(".", "", 1).isdigit()) > 0.9
        if (words & _DATE_WORDS and named) or spelt:
            lesser = bool(words & _LESSER_DATES), words.isdisjoint(_OWN_WORDS), "month" in words
            ranks[name] = (not named, *lesser, any(map(_is_ambiguous, sample)))
    return {name: r for name, r in ranks.items() if _OTHER_DATES.isdisjoint(name_words(name))}


def _rating_ranks(samples: Mapping[str, Sequence[str]]) -> dict[str, tuple[int, bool, int]]:
    """First "review_rating", then "rating", which may be the shop's, then "food_rating"."""
    ranks = {}
    for name, sample in samples.items():
        words = name_words(name)
        known = [_RATING_WORDS.index(word) for word in words if word in _RATING_WORDS]
        # A score may as well be a count of votes, or a probability.
        top, highest = _usual_top(sample), max(read_rating(cell) or 0 for cell in sample)
        plausible = top == 10 and highest > 1 if "score" in words else top <= 100 and highest > 0
        counted = words[:2] in (["number", "of"], ["num", "ratings"]) and "stars" not in words
        if known and plausible and _OTHER_NUMBERS.isdisjoint(words) and not counted:
            others = set(words) - {*_RATING_WORDS, *_OWN_WORDS}
            ranks[name] = (len(others), _OWN_WORDS.isdisjoint(words), min(known))
    return ranks


def _usual_top(sample: Sequence[str]) -> float:
    """The top of the scale. Surveys code "don't know" as 99, which is no rating out of ten."""
    ratings = [rating for rating in map(read_rating, sample) if rating is not None]
    on_ten = sum(rating <= 10 for rating in ratings) >= _READABLE_SHARE * len(ratings)
    return 10 if on_ten else 100 if max(ratings) <= 100 else math.inf


def _order(column: str, cells: Iterable[str], monitor: Monitor) -> DateOrder:
    """A day above twelve settles it. Otherwise only the user knows."""
    only: Counter[DateOrder] = Counter()
    example = None
    for cell in cells:
        fitting = [order for order in ORDERS if read_date(cell, order)]
        if len(fitting) == 1:
            only[fitting[0]] += 1
        elif example is None and _is_ambiguous(cell):
            example = cell.strip()[:40]
    if len(only) == 1 or (not only and example is None):
        return next(iter(only), "dmy")
    problem = (
        f"The column '{column}' has dates with the day first, and others with the month first."
        if only
        else f"In the column '{column}', {example} could have the day or the month first."
    )
    answer = monitor.ask(f"{problem} Which comes first?", ["day", "month"])
    if answer is None:
        raise InputError(
            f"{problem} Give --date-order dmy or --date-order mdy, or --date-column none."
        )
    return "dmy" if answer == "day" else "mdy"
