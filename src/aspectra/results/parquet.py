"""Results as Parquet, written in batches. Needs the `parquet` extra."""

import datetime
from collections.abc import Sequence
from typing import IO, Any

from aspectra.result import Result
from aspectra.results.table_columns import Column, Layout, storable
from aspectra.tables.table import as_text

_BATCH_ROWS = 2048
_BATCH_CHARACTERS = 8_000_000


class ParquetWriter:
    def __init__(self, stream: IO[bytes], layout: Layout) -> None:
        import pyarrow
        import pyarrow.parquet

        types = {
            int: pyarrow.int64(),
            float: pyarrow.float64(),
            bool: pyarrow.bool_(),
            datetime.date: pyarrow.date32(),
            datetime.datetime: pyarrow.timestamp("us"),
        }
        self._layout = layout
        self._schema = pyarrow.schema(
            [(storable(c.name), types.get(c.kind, pyarrow.string())) for c in layout.columns]
        )
        self._file = pyarrow.parquet.ParquetWriter(stream, self._schema)
        self._rows: list[Sequence[Any]] = []
        self._characters = 0

    def write(self, result: Result) -> None:
        for row in self._layout.rows(result):
            self._rows.append(row)
            self._characters += len(result.analysis.text)
            if len(self._rows) >= _BATCH_ROWS or self._characters >= _BATCH_CHARACTERS:
                self._flush()

    def finish(self) -> None:
        self._flush()
        self._file.close()

    def abandon(self) -> None:
        self._file.is_open = False  # or it writes its footer when it is collected

    def _flush(self) -> None:
        import pyarrow

        if self._rows:
            cells = zip(self._layout.columns, zip(*self._rows, strict=True), strict=True)
            arrays = [[_typed(column, value) for value in values] for column, values in cells]
            self._file.write_table(pyarrow.table(arrays, schema=self._schema))
        self._rows, self._characters = [], 0


def _typed(column: Column, value: Any) -> Any:
    if value is None:
        return None
    return storable(as_text(value)) if column.kind is str else value
