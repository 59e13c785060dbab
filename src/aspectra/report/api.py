"""`aspectra.write_report`."""

import os
from pathlib import Path

from aspectra.errors import OutputError
from aspectra.monitor import Monitor
from aspectra.report.page import render
from aspectra.report.study import Results, Study
from aspectra.results.read import read_results
from aspectra.system.atomic import Destination
from aspectra.system.paths import StrPath
from aspectra.tables.columns.choose import Columns, ReportOptions, choose_columns
from aspectra.tables.profile import profile_table
from aspectra.tables.source import open_source
from aspectra.tables.table import Record, Table


def write_report(
    results: StrPath,
    output: StrPath,
    *,
    by: str | None = None,
    date_column: str | None = None,
    rating_column: str | None = None,
    date_order: str | None = None,
    monitor: Monitor | None = None,
) -> Path:
    """Write one self-contained HTML page from the JSON Lines that `analyze_file` wrote.

    `by` names a column whose values are compared. The date and rating columns are found unless
    they are named, or are "none". `date_order` is "dmy" or "mdy".
    """
    options = ReportOptions(
        by=by, date_column=date_column, rating_column=rating_column, date_order=date_order
    )
    page = ReportFile(output, results)
    with open_source(results) as source:
        table = Table(source.name, lambda: (Record(r.fields) for r in read_results(source)))
        columns = choose_columns(profile_table(table), options, monitor or Monitor())
        page.write(lambda: read_results(source), columns, source.name)
    return page.name


class ReportFile(Destination):
    def __init__(self, output: StrPath, source: StrPath | None) -> None:
        if Path(output).suffix.lower() not in (".html", ".htm"):
            raise OutputError(f"A report is a web page, so {output} must end in .html.")
        super().__init__(output, source)

    def write(self, results: Results, columns: Columns, source_name: str) -> None:
        """Of the source's name, the page has only the last part."""
        page = render(Study(results, columns), os.path.basename(source_name))
        self.write_whole(page.encode())
