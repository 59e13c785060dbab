"""Which of a workbook's sheets holds the reviews."""

from collections.abc import Sequence
from typing import NamedTuple

from aspectra.errors import InputError
from aspectra.tables.columns import vocabulary as names
from aspectra.tables.columns.text import likely_text_columns
from aspectra.tables.formats.csv_formulas import is_own_header
from aspectra.tables.formats.workbooks import Workbook
from aspectra.tables.profile import SAMPLE_SIZE, profile_table
from aspectra.tables.source import Source
from aspectra.tables.table import Table


def sheet_table(source: Source, sheet: str | int | None, wanted: Sequence[str]) -> Table:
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
