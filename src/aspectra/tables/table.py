"""A user's table, whatever format it came in."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from aspectra.result import plain

MAX_RECORD_CHARACTERS = 10_000_000
MAX_COLUMNS = 16_384
MAX_NESTING = 100


@dataclass(frozen=True, slots=True)
class Record:
    """One row. With an `error` it could not be read, and `values` holds what there was.

    `line` is its number in a spreadsheet, where the format has rows.
    """

    values: dict[str, Any]
    warning: str | None = None
    error: str | None = None
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Table:
    """`read` streams the records, afresh on each call.

    `columns` is empty for a format whose records bring their own keys. `captions` holds a second
    header row. `notes` is complete once the table has been read to its end. `untyped` says
    that the format spells numbers as text.
    """

    name: str
    read: Callable[[], Iterator[Record]]
    columns: Sequence[str] = ()
    captions: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    untyped: bool = False


def look_up(values: Mapping[str, Any], column: str) -> Any:
    """A column's value. A dotted name, such as "review.text", reaches into nested objects."""
    if column in values:
        return values[column]
    for key, value in values.items():
        if isinstance(value, dict) and column.startswith(f"{key}."):
            return look_up(value, column[len(key) + 1 :])
    return None


def without(values: Mapping[str, Any], column: str) -> dict[str, Any]:
    """The values less one column, which may be nested."""
    if column in values:
        return {key: value for key, value in values.items() if key != column}
    return {
        key: without(value, column[len(key) + 1 :])
        if isinstance(value, dict) and column.startswith(f"{key}.")
        else value
        for key, value in values.items()
    }


def as_text(value: Any) -> str:
    """A cell as text: nothing for a null, and JSON for what is nested."""
    value = plain(value)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def review_text(value: Any) -> str:
    """A text column's cell. Some scrapers save a review as a list of its paragraphs."""
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n".join(value)
    return as_text(value)
