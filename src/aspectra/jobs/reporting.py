"""Make a job's report, whatever else its results are written to."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aspectra.files.results import JsonWriter
from aspectra.files.saved_results import read_results
from aspectra.files.source import open_source
from aspectra.report.api import ReportFile
from aspectra.report.columns import Columns


@contextmanager
def reporting(page: ReportFile, columns: Columns, source_name: str) -> Iterator[JsonWriter]:
    """Yields a writer for the results. The page needs several passes, so they wait on the disk."""
    with tempfile.TemporaryDirectory(prefix="aspectra-") as folder:
        spool = Path(folder, "results.jsonl")
        with spool.open("wb") as stream:
            yield JsonWriter(stream)
        with open_source(spool, encoding="utf-8") as source:
            page.write(lambda: read_results(source), columns, source_name)
