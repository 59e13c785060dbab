"""Open any table that users have. The content decides the format, not the file's name."""

from collections.abc import Sequence
from dataclasses import replace

from aspectra.errors import InputError
from aspectra.tables.formats.csv import delimited_table
from aspectra.tables.formats.json import is_json, json_table
from aspectra.tables.formats.parquet import is_parquet, parquet_table
from aspectra.tables.formats.sheets import sheet_table
from aspectra.tables.formats.spss import is_spss, spss_table
from aspectra.tables.formats.workbooks import is_workbook
from aspectra.tables.formats.xml import is_xml, xml_table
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
        return sheet_table(source, sheet, wanted)
    if sheet is not None:
        raise InputError(f"{source.name} is not a workbook, so it has no sheets. Drop --sheet.")
    if is_parquet(source):
        return parquet_table(source)
    if is_spss(source):
        return spss_table(source)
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
            "XLSX, XLS, ODS, JSON, JSON Lines, XML, Parquet, SPSS and plain text, also in gzip "
            "or zip."
        )
