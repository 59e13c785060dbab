"""Open any table that users have. The content decides the format, not the file's name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from aspectra.errors import InputError
from aspectra.tables.columns import vocabulary as names
from aspectra.tables.columns.text import likely_text_columns
from aspectra.tables.formats.csv import delimited_table
from aspectra.tables.formats.csv_formulas import is_own_header
from aspectra.tables.formats.json import is_json, json_table
from aspectra.tables.formats.parquet import is_parquet, parquet_table
from aspectra.tables.formats.workbooks import Workbook, is_workbook
from aspectra.tables.formats.xml import is_xml, xml_table
from aspectra.tables.profile import SAMPLE_SIZE, profile_table
from aspectra.tables.source import Source
from aspectra.tables.table import Record, Table, as_text

_OTHER_FORMATS = {
    b"%PDF-": "a PDF file",
    b"{\\rtf": "an RTF document",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"\x1f\x8b": "gzipped twice",
}


def open_table(
    source: Source, *, sheet: str | int | None = None, wanted: Sequence[str] = ()
) -> Table:
    """`wanted` holds the column names that the user gave, which help to find the header."""
    if is_workbook(source):
        return _sheet_table(source, sheet, wanted)
    if sheet is not None:
        raise InputError(f"{source.name} is not a workbook, so it has no sheets. Drop --sheet.")
    if is_parquet(source):
        return parquet_table(source)
    _refuse_binary(source)
    if is_json(source):
        table = json_table(source, wanted)
    elif is_xml(source):
        table = xml_table(source)
    else:
        table = delimited_table(source, wanted)
    if not source.encoding.startswith("utf"):
        remedy = "If accents look wrong, give --encoding: utf-8 if only a few bytes are bad."
        table.notes.insert(0, f"Read the text as {source.encoding}. {remedy}")
    return replace(table, read=lambda: map(_with_lost_bytes_noted, table.read()))


def _with_lost_bytes_noted(record: Record) -> Record:
    if not any("\ufffd" in as_text(value) for value in record.values.values()):
        return record
    warning = "The record has a byte that does not fit its encoding, which shows as \ufffd."
    return replace(record, warning=f"{record.warning or ''} {warning}".lstrip())


def _refuse_binary(source: Source) -> None:
    start = source.head(8)
    kind = next((kind for magic, kind in _OTHER_FORMATS.items() if start.startswith(magic)), None)
    text = "" if kind else source.text_head(4096)
    controls = sum(c < " " and c not in "\t\n\r\f\x1b" for c in text)
    if kind or (controls > 8 + len(text) / 20 and "\0" in text):
        raise InputError(
            f"{source.name} is {kind or 'neither text nor a workbook'}. Aspectra reads CSV, TSV, "
            "XLSX, XLS, ODS, JSON, JSON Lines, XML, Parquet and plain text, gzipped or not."
        )


def _sheet_table(source: Source, sheet: str | int | None, wanted: Sequence[str]) -> Table:
    book = Workbook(source)
    if sheet is not None:
        return book.table(book.find_sheet(sheet), wanted)
    if not book.sheets:
        raise InputError(f"{source.name} has no sheet of cells.")
    if len(book.sheets) == 1:
        return book.table(book.sheets[0], wanted)
    ranks = {name: _rank(book.table(name, wanted), wanted) for name in book.visible}
    chosen = max(ranks, key=ranks.__getitem__)
    rivals = [name for name in ranks if name == chosen or _is_rival(ranks[name], ranks[chosen])]
    if len(rivals) > 1:
        raise InputError(
            f"Several sheets of {source.name} could hold the reviews: "
            f"{', '.join(map(repr, rivals))}. Name one with --sheet."
        )
    table = book.table(chosen, wanted)
    others = ", ".join(repr(name) for name in book.sheets if name != chosen)
    table.notes.insert(0, f"Read the sheet '{chosen}', and not {others}.")
    return table


class _Rank(NamedTuple):
    """`standing`: 0 no text, 1 prose, 2 a column named for reviews, 3 the column asked for."""

    standing: int
    characters: int
    records: int


def _is_rival(sheet: _Rank, best: _Rank) -> bool:
    if sheet.standing == best.standing:
        # Without a name to go by, a cover page is told by how little it holds.
        return sheet.standing > 1 or 4 * sheet.characters > best.characters
    return best.standing == 2 and sheet.standing == 1 and sheet.records > 4 * best.records


def _rank(table: Table, wanted: Sequence[str]) -> _Rank:
    found = profile_table(table, SAMPLE_SIZE)
    asked = [c for c in found.columns if names.fold(c) in map(names.fold, wanted)]
    columns = asked or likely_text_columns(found)[0]
    size = sum(found.columns[c].characters for c in columns if c in found.columns)
    if is_own_header(list(found.columns)) or (asked and size):
        return _Rank(3, size, found.records)
    # A sheet of one unnamed column gets the name "text" from us.
    named = list(found.columns) != ["text"] and any(
        names.names_a_review(column) or "?" in column for column in columns
    )
    return _Rank(1 + named if size else 0, size, found.records)
