"""Find an XLSX sheet's errors and unsaved formulas, which the parser gives as empty cells."""

import html
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import IO

from defusedxml import ElementTree

_CELL = re.compile(
    rb"<(?:\w+:)?c\s(?P<attributes>[^<>]*+)>\s*+"
    rb"(?:<(?:\w+:)?f\b[^<>]*+>(?P<formula>[^<]*+)(?:</(?:\w+:)?f>)?\s*+)?"
    rb"(?:<(?:\w+:)?v\b[^<>]*+>(?P<value>[^<]*+)(?:</(?:\w+:)?v>)?\s*+)?</(?:\w+:)?c>"
)
_ADDRESS = re.compile(rb"""\br=["']([A-Z]{1,3}(\d{1,7}))["']""")
_TYPE = re.compile(rb"""\bt=["'](\w+)""")
_SUSPECT = re.compile(rb"""t=["']e["']|[<:]f[ >/]""")
_CHUNK = 1 << 20
_SHOWN_CHARACTERS = 200


def unread_cells(book: IO[bytes], sheet: str) -> dict[int, str]:
    """A warning for each row that has such a cell, by the row's position from 0."""
    warnings: dict[int, str] = {}
    with zipfile.ZipFile(book) as archive:
        if (part := _part_of(archive, sheet)) is None:
            return {}
        with archive.open(part) as content:
            for chunk in filter(_SUSPECT.search, _whole_rows(content)):
                for cell in _CELL.finditer(chunk):
                    address = _ADDRESS.search(cell["attributes"])
                    if address and (fault := _fault(cell)):
                        warning = f"The cell {address[1].decode()} {fault}"
                        warnings.setdefault(int(address[2]) - 1, warning)
    return warnings


def _fault(cell: re.Match[bytes]) -> str | None:
    kind = found[1] if (found := _TYPE.search(cell["attributes"])) else None
    if kind == b"e":
        # Excel takes a review that starts with a dash for a formula, so this may be the review.
        formula = f" Its formula is: {_shown(cell['formula'])}" if cell["formula"] else ""
        return f"holds the error {_shown(cell['value'] or b'')}, so it was read as empty.{formula}"
    saved = cell["value"] or (kind == b"str" and cell["value"] is not None)
    if cell["formula"] is not None and not saved:
        return "holds a formula with no saved value. Open the workbook in Excel and save it."
    return None


def _shown(xml: bytes) -> str:
    return html.unescape(xml[:_SHOWN_CHARACTERS].decode(errors="replace"))


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The file that holds a sheet, or None in another kind of workbook."""
    listing, links = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    names = set(archive.namelist())
    if not {listing, links} <= names:
        return None
    sheets = ElementTree.fromstring(archive.read(listing)).iterfind(".//{*}sheet")
    ids = [v for s in sheets if s.get("name") == sheet for k, v in s.items() if k.endswith("}id")]
    for link in ElementTree.fromstring(archive.read(links)):
        part = posixpath.join("/xl", link.get("Target", "")).lstrip("/")
        if link.get("Id") in ids and part in names:
            return part
    return None


def _whole_rows(content: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := content.read(_CHUNK):
        ready, _, rest = (rest[-_CHUNK:] + chunk).rpartition(b"row>")
        yield ready
