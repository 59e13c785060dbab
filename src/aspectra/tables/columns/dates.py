"""Read dates as exports spell them."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Literal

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
