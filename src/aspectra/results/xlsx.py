"""A workbook with a sheet of opinions and a summary sheet. Text is always written as text."""

import datetime
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from aspectra.errors import OutputError
from aspectra.result import Result
from aspectra.results.table_columns import Layout, storable
from aspectra.summary.counts import Tally
from aspectra.summary.totals import Summary
from aspectra.tables.profile import TableProfile
from aspectra.tables.table import as_text

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
_EXACT_INTEGERS = 10**15
_WIDTHS = {"row": 7, "text": 50, "aspect": 22, "category": 26, "expression": 24, "sentence": 70}
_COLOURS = {"positive": "#1B5E9E", "negative": "#B84A00"}
_LISTED = 100


def check_excel_limits(found: TableProfile, layout: Layout) -> None:
    advice = "Write .csv, .jsonl or .parquet instead, which have no such limit."
    if len(layout.columns) > MAX_COLUMNS:
        raise OutputError(f"An Excel sheet holds at most {MAX_COLUMNS:,} columns. {advice}")
    for name, profile in found.columns.items():
        length, row = profile.longest
        if length > MAX_CELL_LENGTH:
            raise OutputError(
                f"Row {row:,}, column '{name}', has {length:,} characters, and an Excel cell "
                f"holds at most {MAX_CELL_LENGTH:,}. {advice}"
            )


class XlsxWriter:
    """Rows go to the disk as they come. When a sheet is full, the opinions go on in another."""

    def __init__(self, stream: IO[bytes], layout: Layout, summary: Summary, scratch: Path) -> None:
        self._layout = layout
        self._summary = summary
        options = {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": False}
        self._book = xlsxwriter.Workbook(stream, options)
        style = self._book.add_format
        self._plain = style()
        self._heading = style({"bold": True, "bg_color": "#E8EDF2", "bottom": 1})
        self._percent = style({"num_format": "0%"})
        self._polarities = {name: style({"font_color": rgb}) for name, rgb in _COLOURS.items()}
        self._dates = {
            datetime.datetime: style({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            datetime.date: style({"num_format": "yyyy-mm-dd"}),
        }
        self._start_sheet()

    def write(self, result: Result) -> None:
        for row in self._layout.rows(result):
            if self._row == MAX_ROWS:
                self._end_sheet()
                self._start_sheet()
            for index, (column, value) in enumerate(zip(self._layout.columns, row, strict=True)):
                if column.numeric_text and value:
                    value = float(value)
                style = self._polarities.get(value) if column.name == "polarity" else None
                self._put(index, value, style)
            self._row += 1

    def finish(self) -> None:
        self._end_sheet()
        self._write_summary()
        if self._summary.opinions > MAX_ROWS:
            self._book.use_zip64()
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None

    def abandon(self) -> None:
        for sheet in self._book.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()

    def _start_sheet(self) -> None:
        number = len(self._book.worksheets()) + 1
        self._sheet = self._book.add_worksheet("Opinions" + f" {number}" * (number > 1))
        self._sheet.freeze_panes(1, 0)
        for index, column in enumerate(self._layout.columns):
            fitted = (
                19 if column.kind is datetime.datetime else min(max(len(column.name) + 4, 12), 30)
            )
            self._sheet.set_column(index, index, _WIDTHS.get(column.name, fitted))
        self._row = 0
        self._put_row([column.name for column in self._layout.columns], self._heading)

    def _end_sheet(self) -> None:
        self._sheet.autofilter(0, 0, self._row - 1, len(self._layout.columns) - 1)

    def _write_summary(self) -> None:
        summary = self._summary
        self._sheet, self._row = self._book.add_worksheet("Summary"), 0
        self._sheet.set_column(0, 0, 34)
        self._sheet.set_column(1, 5, 16)
        counts = summary.counts()
        self._put_tallies("Category", [*map(counts.tally, counts.ranked("category"))])
        if topics := counts.ranked("topic"):
            self._put_tallies("Topic", [*map(counts.tally, topics[:_LISTED])])
        self._put_tallies("Aspect", [*map(counts.tally, counts.ranked("aspect")[:_LISTED])])
        self._put_row(["What was analysed", None], self._heading)
        for fact in summary.facts():
            self._put_row(fact)

    def _put_tallies(self, title: str, tallies: Sequence[Tally]) -> None:
        # With several text columns, a record's texts are counted as one review.
        unit = "Reviews" if len(self._summary.columns) > 1 else "Texts"
        polarities = [f"{unit} {name}" for name in ("positive", "neutral", "negative")]
        self._put_row([title, *polarities, "Share negative", f"{unit} asking"], self._heading)
        for tally in tallies:
            self._put(4, tally.negative / tally.mentions, self._percent)
            self._put(5, tally.requests, None)
            self._put_row([tally.label, tally.positive, tally.neutral, tally.negative])
        self._row += 1

    def _put_row(self, values: Sequence[Any], style: Any = None) -> None:
        for index, value in enumerate(values):
            self._put(index, value, style)
        self._row += 1

    def _put(self, column: int, value: Any, style: Any) -> None:
        place = (self._row, column)
        if isinstance(value, bool):
            self._sheet.write_boolean(*place, value)
        elif _is_exact_number(value):
            self._sheet.write_number(*place, value, style)
        elif (
            type(value) in self._dates and value.year > 1900 and not getattr(value, "tzinfo", None)
        ):
            self._sheet.write_datetime(*place, value, self._dates[type(value)])
        elif text := storable(as_text(value)):
            # XlsxWriter takes a string of this shape for XML that it made itself.
            if text.startswith("<r>") and text.endswith("</r>"):
                status = self._sheet.write_rich_string(*place, text[0], self._plain, text[1:])
            else:
                status = self._sheet.write_string(*place, text, style)
            if status:
                raise OutputError(
                    f"A cell in row {self._row + 1:,} is longer than Excel's {MAX_CELL_LENGTH:,} "
                    "characters. Write .csv, .jsonl or .parquet instead."
                )


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and abs(value) < _EXACT_INTEGERS
