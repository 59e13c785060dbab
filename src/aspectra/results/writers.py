"""Pick the writer for an output, and check what can be known before the slow work."""

from pathlib import Path
from typing import IO, Protocol

from aspectra.errors import OutputError, require_extra
from aspectra.result import JsonWriter, Result
from aspectra.results.csv import CsvWriter
from aspectra.results.parquet import ParquetWriter
from aspectra.results.table_columns import Layout
from aspectra.summary.totals import Summary

JSON_FORMATS = (".jsonl", ".ndjson", ".json")
FORMATS = (*JSON_FORMATS, ".csv", ".tsv", ".xlsx", ".parquet")


class Writer(Protocol):
    def write(self, result: Result) -> None: ...

    def finish(self) -> None:
        """Complete the file."""

    def abandon(self) -> None:
        """Let go of the file after a failure, without writing more."""


def output_format(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise OutputError(
            f"The ending of {path} does not name a format. Use one of: {', '.join(FORMATS)}."
        )
    if suffix == ".parquet":
        require_extra("parquet", "Writing Parquet", "pyarrow")
    return suffix


def make_writer(
    suffix: str, stream: IO[bytes], *, layout: Layout, summary: Summary, scratch: Path
) -> Writer:
    """`summary` is read when the writer finishes; `scratch` is a folder for temporary files."""
    if suffix in JSON_FORMATS:
        return JsonWriter(stream, array=suffix == ".json")
    if suffix == ".parquet":
        return ParquetWriter(stream, layout)
    if suffix == ".xlsx":
        from aspectra.results.xlsx import XlsxWriter

        return XlsxWriter(stream, layout, summary, scratch)
    return CsvWriter(stream, layout, separator="\t" if suffix == ".tsv" else ",")
