"""Read dates as exports spell them, and rank the columns that may hold them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Literal

from aspectra.errors import InputError
from aspectra.monitor import Monitor
from aspectra.tables.columns.vocabulary import OWN, name_words

DateOrder = Literal["dmy", "mdy"]
ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")

_MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join(rf"{name[:3]}(?:{name[3:]})?" for name in _MONTHS.split()) + "|sept"
_NAMED = re.compile(rf"(?<![a-z])({_MONTH})(?![a-z])")
_TIME = re.compile(
    r"t?\d{1,2}(?::\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?| ?[ap]m)(?: ?[a-z]{0,3}[+-]\d\d:?\d\d)?"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+")
_MONTH_YEAR = re.compile(r"(\d\d?)[-/](\d{4})")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?(?![\d.])")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)[-/., ] ?(\d{4}|\d\d)(?![\d.:])")
_NUMBER = re.compile(r"(\d{1,19})(?:\.\d+)?")
_YEARS = range(1971, 2100)
# Excel counts days from here.
_EXCEL = date(1899, 12, 30)
_DATE_WORDS = frozenset(
    "date datetime time timestamp created posted published submitted reviewed at when day month "
    "year datum fecha".split()
)
_OTHER_DATES = frozenset(
    "birth birthday dob born joined member signup registered account reply replied owner "
    "scraped crawled exported seen version versions ver v release build firmware sdk".split()
)
_LESSER_DATES = frozenset(
    "updated modified edited added order purchase delivery stay visit response year".split()
)
# 3.3.15 and 2024.1.5 may be an app's versions. 03.03.15 and 3.3.2015 are dates.
_DOTTED = re.compile(r"v?\d+(?:\.\d+)+(?![\d.]|[ ,t]+\d+:)")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.(?:19|20)\d\d|(?:\d\d){1,2}\.\d\d\.\d\d")


@lru_cache(maxsize=16_384)
def read_date(cell: str, order: DateOrder) -> date | None:
    """`order` settles 3/4/25, and nothing else. A time is ignored, and Unix times are in UTC."""
    try:
        found = _read(_WEEKDAY.sub("", cell[:200].strip().lower()), order)
    except (ValueError, OverflowError, OSError):
        return None
    return found if found and found.year in _YEARS else None


def _read(cell: str, order: DateOrder) -> date | None:
    if match := _NUMBER.fullmatch(cell):
        return _from_number(match[1])
    if match := _YEAR_FIRST.match(cell):
        return date(int(match[1]), int(match[2]), int(match[3] or 1))
    if match := _MONTH_YEAR.fullmatch(cell):
        return date(int(match[2]), int(match[1]), 1)
    if match := _YEAR_LAST.match(cell):
        day, month = (match[1], match[3]) if order == "dmy" else (match[3], match[1])
        return date(_year(match[4]), int(month), int(day))
    if match := _NAMED.search(cell):
        number = [name[:3] for name in _MONTHS.split()].index(match[1][:3]) + 1
        parts = sorted(re.findall(r"\d+", _TIME.sub(" ", cell)), key=lambda part: len(part) == 4)
        if len(parts) == 2:
            return date(_year(parts[1]), number, int(parts[0]))
        # "Mar-24" is how Excel shows a month, and "March 24" is a day with no year.
        if len(parts) == 1 and (len(parts[0]) == 4 or cell == f"{match[1]}-{parts[0]}"):
            return date(_year(parts[0]), number, 1)
    return None


def _from_number(digits: str) -> date | None:
    if len(digits) == 4:
        return date(int(digits), 1, 1)
    if len(digits) == 5:
        return _EXCEL + timedelta(int(digits))
    if len(digits) in (8, 14):
        return date(int(digits[:4]), int(digits[4:6]), int(digits[6:8]))
    if len(digits) < 9:
        return None
    # Seconds have nine or ten digits, and each finer unit has three more.
    return datetime.fromtimestamp(int(digits) // 1000 ** ((len(digits) - 9) // 3), UTC).date()


def _year(digits: str) -> int:
    return int(digits) + (0 if len(digits) > 2 else 2000 if int(digits) < 70 else 1900)


def is_date(cell: str) -> bool:
    return any(read_date(cell, order) for order in ORDERS)


def date_rank(column: str, caption: str, sample: Sequence[str]) -> tuple[bool, ...] | None:
    """How likely a column is to be the review's date, the likeliest lowest, or None."""
    words = set(name_words(f"{column} {caption}"))
    named = bool(words & (_DATE_WORDS | _LESSER_DATES) and "id" not in words)
    # Many a number is some day's Unix time, and many a sentence names a day.
    spelt = [c for c in sample if len(c) < 40 and not c.replace(".", "", 1).isdigit()]
    dated = (words & _DATE_WORDS and named) or (
        len(spelt) > 0.9 * len(sample) and (named or not any(map(_may_be_version, sample)))
    )
    if not dated or words & _OTHER_DATES or sum(map(is_date, sample)) < 0.7 * len(sample):
        return None
    lesser = bool(words & _LESSER_DATES), words.isdisjoint(OWN), "month" in words
    return (not named, *lesser, any(map(_is_ambiguous, sample)))


def _may_be_version(cell: str) -> bool:
    dotted = _DOTTED.match(cell.lower())
    return dotted is not None and not _DOTTED_DATE.fullmatch(dotted[0])


def _is_ambiguous(cell: str) -> bool:
    return len({read_date(cell, order) for order in ORDERS} - {None}) > 1


def find_order(column: str, cells: Iterable[str], monitor: Monitor) -> DateOrder:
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
