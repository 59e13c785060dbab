"""CSV, TSV and plain text."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from aspectra.tables.columns.vocabulary import fold, is_known_name
from aspectra.tables.formats.csv_dialect import TABLE_SUFFIXES, mended_header, sniff
from aspectra.tables.formats.csv_rows import Dialect, Rows
from aspectra.tables.formats.rows import table_from_rows
from aspectra.tables.lines import first_lines, read_lines
from aspectra.tables.source import Source
from aspectra.tables.table import Record, Table

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SAMPLE_CHARACTERS = 1 << 18
# A "separator" that no text has, for files of one column.
_NONE = "\U0010fffe"


def delimited_table(source: Source, wanted: Sequence[str]) -> Table:
    lines = first_lines(source, _SAMPLE_CHARACTERS)
    hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
    opening = lines[:1]  # what stands in the place of the first line
    if hint and hint[1] not in '"\r':
        dialect: Dialect | None = Dialect(hint[1])
        opening = []
    else:
        if header := mended_header(lines, wanted):
            opening = [header]
        dialect = sniff([*opening, *lines[1:]], source.suffix, wanted)
    first = next((line.strip().strip('"') for line in lines if line.strip()), "")
    named = is_known_name(first) or fold(first) in map(fold, wanted)
    if dialect is None and source.suffix not in TABLE_SUFFIXES and not named:
        return _plain_text(source)
    chosen = dialect or Dialect(_NONE)

    def rows() -> Iterator[list[str]]:
        return iter(Rows(chain(opening, islice(read_lines(source), 1, None)), chosen))

    return table_from_rows(source.name, rows, wanted=wanted, separator=chosen.separator)


def _plain_text(source: Source) -> Table:
    def read() -> Iterator[Record]:
        return (Record({"text": line.rstrip("\r\n")}) for line in read_lines(source))

    return Table(source.name, read, ["text"], notes=["Read as plain text, one review a line."])
