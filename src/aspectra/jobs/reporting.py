"""Make a job's report, whatever else its results are written to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aspectra.report.api import ReportFile
from aspectra.result import JsonWriter
from aspectra.results.read import read_results
from aspectra.tables.columns.choose import Columns
from aspectra.tables.source import open_source


@contextmanager
def reporting(
    page: ReportFile, columns: Columns, source_name: str, scratch: Path
) -> Iterator[JsonWriter]:
    """Yields a writer for the results. The page needs several passes, so they wait on the disk."""
    spool = scratch / "results.jsonl"
    with spool.open("wb") as stream:
        yield JsonWriter(stream)
    with open_source(spool, encoding="utf-8") as source:
        page.write(lambda: read_results(source), columns, source_name)
