"""Turn a table's records into the texts that a job analyses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Any

from aspectra.tables.table import Table, look_up, review_text, without
from aspectra.text.answers import is_blank
from aspectra.text.words import find_phrase


@dataclass(frozen=True, slots=True)
class Text:
    """One record's text in one column. `aspects` is None unless an aspect column names them."""

    row: int
    column: str
    text: str
    fields: dict[str, Any]
    aspects: list[str] | None
    warnings: tuple[str, ...]
    error: str | None

    @property
    def is_readable(self) -> bool:
        return self.error is None and not is_blank(self.text)


def texts_of(
    table: Table, columns: Sequence[str], aspect_column: str | None, limit: int | None
) -> Iterator[Text]:
    for row, record in enumerate(islice(table.read(), limit), 1):
        fields = reduce(without, columns, record.values)
        for column in columns:
            value = look_up(record.values, column)
            text, error = review_text(value), record.error
            if isinstance(value, dict) or (
                isinstance(value, list) and not all(isinstance(part, str) for part in value)
            ):
                error = f"The column '{column}' holds nested data here, not text."
            warnings = [record.warning] if record.warning else []
            aspects = None
            if aspect_column is not None:
                aspects = _aspects(text, look_up(record.values, aspect_column))
                warnings += [] if aspects else [f"The column '{aspect_column}' names no aspect."]
            yield Text(row, column, text, fields, aspects, tuple(warnings), error)


def _aspects(text: str, cell: Any) -> list[str]:
    """A cell may list several, unless the text has all of it, as with "fish, chips and peas"."""
    whole = review_text(cell).strip()
    parts = [whole] if find_phrase(text, whole) else re.split(r"[,;|\n]", whole)
    return list({part.strip().casefold(): part.strip() for part in parts if part.strip()}.values())
