"""XLSX, XLS and ODS."""

import datetime
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import python_calamine as calamine

from aspectra.errors import InputError
from aspectra.tables.archives import ZIP
from aspectra.tables.columns.header import Row
from aspectra.tables.columns.vocabulary import fold
from aspectra.tables.formats.rows import FlaggedRow, table_from_rows
from aspectra.tables.formats.workbook_errors import unread_cells
from aspectra.tables.formats.workbook_limits import (
    MAX_UNPACKED_BYTES,
    check_zipped_workbook,
    too_large,
)
from aspectra.tables.source import Source
from aspectra.tables.table import Table

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_EXACT_INTEGERS = 2**53


def is_workbook(source: Source) -> bool:
    return source.head(4) in (ZIP, _COMPOUND_FILE)


class Workbook:
    def __init__(self, source: Source) -> None:
        self._name, self._source = source.name, source
        self._content = content = io.BytesIO()
        with source.binary() as stream:
            while chunk := stream.read(1 << 20):
                if content.write(chunk) and content.tell() > MAX_UNPACKED_BYTES:
                    raise too_large(source.name)
        if source.head(4) == ZIP:
            check_zipped_workbook(content, source.name)
        content.seek(0)
        with self._parsing():
            self._book = calamine.CalamineWorkbook.from_filelike(content)
        sheets = [
            s for s in self._book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        self.sheets = [sheet.name for sheet in sheets]
        shown = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
        self.visible = shown or self.sheets

    def find_sheet(self, wanted: str | int) -> str:
        """By name in any letter case, or by number from 1."""
        for name in sorted(self.sheets, key=lambda name: name != wanted):
            if isinstance(wanted, str) and fold(name) == fold(wanted):
                return name
        for number, name in enumerate(self.sheets, 1):
            if str(number) == str(wanted).lstrip("0"):
                return name
        raise InputError(
            f"{self._name} has no sheet '{wanted}'. Give --sheet one of: "
            f"{', '.join(map(repr, self.sheets))}."
        )

    def table(self, name: str, wanted: Sequence[str]) -> Table:
        """The parser holds a sheet whole. Its rows go to a file, so that the job need not."""
        source = self._source
        spool = source.scratch / f"sheet-{self.sheets.index(name)}"
        if not spool.exists():
            with spool.open("w", encoding="ascii") as file:
                file.writelines(json.dumps(row, default=_tagged) + "\n" for row in self._rows(name))

        def rows() -> Iterator[Row]:
            with source.open(spool) as file:
                for cells, warning in (json.loads(line, object_hook=_untagged) for line in file):
                    yield FlaggedRow(cells, warning) if warning else cells

        return table_from_rows(self._name, rows, wanted=wanted, separator=None)

    def _rows(self, name: str) -> Iterator[tuple[Row, str | None]]:
        """Each row's cells, and its warning."""
        with self._parsing():
            zipped = self._source.head(4) == ZIP
            warnings = unread_cells(self._content, name) if zipped else {}
            sheet = self._book.get_sheet_by_name(name)
            for position, row in enumerate(() if sheet.start is None else sheet.iter_rows()):
                yield [_cell(value) for value in row], warnings.pop(position, None)
            # The parser leaves out last rows that have nothing but unsaved formulas.
            yield from (([], warning) for warning in warnings.values())

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except calamine.PasswordError:
            raise InputError(f"{self._name} has a password. Save a copy without one.") from None
        except BaseException as error:
            # A panic in calamine's Rust is no Exception, and its class cannot be imported.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            raise InputError(
                f"{self._name} cannot be read as a workbook ({error}). "
                "Save it again as XLSX or CSV."
            ) from None


def _cell(value: Any) -> Any:
    """A workbook keeps every number as a float, and an empty cell comes as an empty string."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_INTEGERS:
        return int(value)
    return None if value == "" else value


def _tagged(value: Any) -> Any:
    """Dates keep their type. Times and durations become text."""
    return (
        {type(value).__name__: value.isoformat()}
        if isinstance(value, datetime.date)
        else str(value)
    )


def _untagged(tagged: dict[str, str]) -> datetime.date:
    [(kind, text)] = tagged.items()
    return (datetime.date if kind == "date" else datetime.datetime).fromisoformat(text)
