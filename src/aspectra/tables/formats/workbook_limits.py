"""Refuse a workbook that would fill the memory, before the parser sees it.

A sheet is loaded as a dense grid, so a tiny file with one far-off cell is as dangerous as a
large one.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from aspectra.errors import InputError

MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 10_000_000

_XLSX_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,7})(\d{1,10})["'][^<>]*?(?<!/)>"""
)
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s/>])([^<>]*)>")
_ODS_REPEAT = re.compile(rb"""-repeated=["'](\d{1,12})""")
_CHUNK = 1 << 20


def check_zipped_workbook(stream: IO[bytes], name: str) -> None:
    try:
        with zipfile.ZipFile(stream) as archive:
            parts = [p for p in archive.infolist() if "/media/" not in p.filename]
            if not any(p.filename == "content.xml" or p.filename.startswith("xl/") for p in parts):
                raise InputError(f"{name} is not a workbook, nor a zip archive of one table.")
            size = sum(part.file_size for part in parts)
            if size > MAX_UNPACKED_BYTES:
                raise too_large(name)
            # Every part is read to its end, which also shows up a header that lies about a size.
            for part in parts:
                measure = _ods_cells if part.filename == "content.xml" else _xlsx_cells
                with archive.open(part) as content:
                    cells = measure(_whole_tags(content))
                if cells > MAX_CELLS:
                    raise InputError(
                        f"A sheet of {name} spans {cells:,} cells; the limit is {MAX_CELLS:,}. "
                        "Delete any stray far-off cell, or save the sheet as CSV."
                    )
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise InputError(f"{name} is a damaged workbook or zip ({error}). Save it again.") from None


def too_large(name: str) -> InputError:
    return InputError(
        f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB, which is the limit for a "
        "workbook. Save the sheet as CSV, which has none."
    )


def _whole_tags(content: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := content.read(_CHUNK):
        ready, opener, rest = (rest[-_CHUNK:] + chunk).rpartition(b"<")
        rest = opener + rest
        yield ready
    yield rest


def _xlsx_cells(chunks: Iterator[bytes]) -> int:
    rows = columns = 0
    for chunk in chunks:
        if cells := _XLSX_CELL.findall(chunk):
            letters, numbers = zip(*cells, strict=True)
            last = max(set(letters), key=lambda column: (len(column), column))
            columns = max(columns, sum((c - 64) * 26**i for i, c in enumerate(reversed(last))))
            rows = max(rows, *map(int, numbers))
    return rows * columns


def _ods_cells(chunks: Iterator[bytes]) -> int:
    most = row = column = columns = 0
    for chunk in chunks:
        for tag, attributes in _ODS_TAG.findall(chunk):
            repeat = int(found[1]) if (found := _ODS_REPEAT.search(attributes)) else 1
            if tag == b"table":
                row = columns = 0
            elif tag == b"table-row":
                row, column = row + repeat, 0
            else:
                column += repeat
                if b"office:" in attributes:  # it has a value
                    columns = max(columns, column)
                    most = max(most, row * columns)
    return most
