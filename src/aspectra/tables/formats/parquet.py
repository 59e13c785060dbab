"""Parquet, read in batches. Needs the `parquet` extra."""

from collections.abc import Iterator
from typing import Any

from aspectra.errors import InputError, require_extra
from aspectra.tables.source import Source
from aspectra.tables.table import Record, Table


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
