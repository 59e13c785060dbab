"""Parquet, read and written in batches. Needs the `parquet` extra."""

import datetime
from collections.abc import Iterator, Sequence
from typing import IO, Any

from aspectra.errors import InputError, require_extra
from aspectra.files.layout import Column, Layout, storable
from aspectra.files.results import Result
from aspectra.files.source import Source
from aspectra.files.table import Record, Table, as_text

_BATCH_ROWS = 2048
_BATCH_CHARACTERS = 8_000_000


def is_parquet(source: Source) -> bool:
    return source.head(4) == b"PAR1"


def parquet_table(source: Source) -> Table:
    require_extra("parquet", "Reading Parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    def read() -> Iterator[Record]:
        try:
            with source.binary() as stream:
                file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
                for batch in file.iter_batches(256, use_threads=False):
                    yield from map(Record, _python_rows(batch))
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(f"{source.name} cannot be read as Parquet: {error}") from None

    return Table(source.name, read)


def _python_rows(batch: Any) -> list[dict[str, Any]]:
    import pyarrow

    # Python's datetime stops at microseconds, and pandas writes nanoseconds.
    fields = [
        f.with_type(pyarrow.timestamp("us", f.type.tz)) if pyarrow.types.is_timestamp(f.type) else f
        for f in batch.schema
    ]
    rows: list[dict[str, Any]] = batch.cast(pyarrow.schema(fields), safe=False).to_pylist()
    return rows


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
