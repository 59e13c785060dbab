"""CSV and TSV that Excel opens correctly: UTF-8 with a mark, CRLF, and no formulas."""

import codecs
import csv
from typing import IO

from aspectra.result import Result
from aspectra.results.table_columns import Layout, storable
from aspectra.tables.formats.csv_formulas import guard
from aspectra.tables.table import as_text


class CsvWriter:
    def __init__(self, stream: IO[bytes], layout: Layout, *, separator: str) -> None:
        self._layout = layout
        stream.write(codecs.BOM_UTF8)
        self._writer = csv.writer(codecs.getwriter("utf-8")(stream), delimiter=separator)
        self._writer.writerow(guard(storable(c.name), may_be_number=False) for c in layout.columns)

    def write(self, result: Result) -> None:
        self._writer.writerows(
            [
                guard(storable(as_text(value)), may_be_number=column.field is not None)
                for column, value in zip(self._layout.columns, row, strict=True)
            ]
            for row in self._layout.rows(result)
        )

    def finish(self) -> None:
        pass

    def abandon(self) -> None:
        pass
