"""Make a job's report, whatever else its results are written to."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from aspectra.report.api import Choice, ReportFile
from aspectra.report.draft import Draft
from aspectra.result import Result
from aspectra.summary.totals import Summary


@contextmanager
def reporting(
    page: ReportFile, choice: Choice, source_name: str, summary: Summary, scratch: Path
) -> Iterator[Callable[[Result], None]]:
    """Yields a function to call with each result, once `summary` has counted it."""
    with closing(Draft(summary, scratch)) as draft:
        yield draft.keep
        page.write(draft, choice, os.path.basename(source_name))
