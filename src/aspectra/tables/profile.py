"""A first pass over a table: how many records it has, and what each column holds.

It is quick beside the model, and brings every reading error forward to before the slow work.
"""

import datetime
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from aspectra.errors import InputError
from aspectra.tables.table import MAX_COLUMNS, Table, as_text, review_text
from aspectra.text.answers import is_blank

SAMPLE_SIZE = 300
_SAMPLE_CHARACTERS = 1000
_DEEPEST_COLUMN = 3
_MOST_NESTED_COLUMNS = 200
# Only spellings that a spreadsheet gives back unchanged: not 007, 4.50 or a 16-digit card number.
_NUMBER = re.compile(r"(?=.{1,15}$)-?(?:[1-9][0-9]*|0(?=$|\.))(?:\.[0-9]*[1-9]|\.0)?")


@dataclass
class ColumnProfile:
    """One column. `longest` is its longest cell's length in UTF-16 units, and that cell's row.

    `sample` has its first cells that are not empty, and `answers` the first that are not blank.
    """

    nested: bool = False
    sample: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    types: set[type] = field(default_factory=set)
    only_numbers: bool = True
    longest: tuple[int, int] = (0, 0)
    characters: int = 0
    filled: int = 0

    def add(self, value: Any, row: int, *, counted: bool) -> None:
        text = value if isinstance(value, str) else as_text(value)
        self.filled += bool(text)
        if len(self.answers) < SAMPLE_SIZE and not isinstance(value, dict):
            nested_records = isinstance(value, list) and not all(isinstance(v, str) for v in value)
            if not nested_records and (start := review_text(value)[:_SAMPLE_CHARACTERS].strip()):
                if len(self.sample) < SAMPLE_SIZE:
                    self.sample.append(start)
                if start.isdigit() or not is_blank(start):
                    self.answers.append(start)
                else:
                    self.filled -= 1
        if counted and value is not None:
            self.types.add(_type_of(value))
            self.only_numbers = self.only_numbers and (not text or bool(_NUMBER.fullmatch(text)))
            self.characters += len(text)
            if 2 * len(text) > self.longest[0]:
                units = len(text.encode("utf-16-le", "surrogatepass")) // 2
                self.longest = max(self.longest, (units, row))


@dataclass(frozen=True)
class TableProfile:
    table: Table
    records: int
    columns: dict[str, ColumnProfile]
    first_error: str | None


def profile_table(table: Table, limit: int | None = None) -> TableProfile:
    """With a `limit`, enough further records are read to tell what the columns hold."""
    columns = {name: ColumnProfile() for name in table.columns}
    records, nested, first_error = 0, 0, None
    enough = None if limit is None else max(limit, SAMPLE_SIZE)
    for row, record in enumerate(islice(table.read(), enough), 1):
        counted = limit is None or row <= limit
        records += counted
        first_error = first_error or (record.error and f"Record {row}: {record.error}")
        for name, value in record.values.items():
            if name not in columns or columns[name].nested:
                columns[name] = ColumnProfile()
            columns[name].add(value, row, counted=counted)
            for path, inner in _inside(name, value, 1):
                if path not in columns and nested < _MOST_NESTED_COLUMNS:
                    columns[path], nested = ColumnProfile(nested=True), nested + 1
                if path in columns and columns[path].nested:
                    columns[path].add(inner, row, counted=counted)
        if len(columns) - nested > MAX_COLUMNS:
            raise InputError(
                f"{table.name} has more than {MAX_COLUMNS:,} columns, which is the limit."
            )
    return TableProfile(table, records, columns, first_error)


def _inside(name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping) and depth < _DEEPEST_COLUMN:
        for key, inner in value.items():
            yield f"{name}.{key}", inner
            yield from _inside(f"{name}.{key}", inner, depth + 1)


def _type_of(value: Any) -> type:
    """A value's type, or `str` for one that a typed column could not hold exactly."""
    if isinstance(value, int) and abs(value) >= 2**63:
        return str
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return str
    return type(value)
