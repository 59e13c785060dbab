"""Keep users' text from being run as a formula when a spreadsheet opens our CSV."""

import re
from collections.abc import Sequence

# Leading apostrophes are guarded as well, so that removing one is always right.
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]++(?:[.,][0-9]++)?(?:[eE][+-]?[0-9]++)?")
# Put before our `topic`, `request` and `language` where the user has a column of that name.
LATER_PREFIX = "aspectra_"
_OWN_COLUMNS = frozenset(["row", "text_column", "text", "aspect_start", "polarity", "confidence"])


def guard(cell: str, *, may_be_number: bool) -> str:
    if _FORMULA.match(cell) and not (may_be_number and _NEGATIVE_NUMBER.fullmatch(cell)):
        return f"'{cell}"
    return cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def is_own_header(columns: Sequence[str]) -> bool:
    """Whether Aspectra wrote this table. Other files' apostrophes are the user's text."""
    return _OWN_COLUMNS.issubset(columns)


def later_column(columns: Sequence[str], name: str) -> str | None:
    """Which column of a table that Aspectra wrote is our `topic`, `request` or `language`.

    Ours follow `error`. One of that name before it is the user's, and older tables have none.
    """
    ours = columns[columns.index("error") :] if "error" in columns else columns[::-1]
    return next((c for c in ours if re.fullmatch(f"(?:{LATER_PREFIX})*{name}", c)), None)
