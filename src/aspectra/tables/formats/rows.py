"""Make a table from rows of cells, as a CSV file or a sheet has them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from aspectra.errors import InputError
from aspectra.tables.columns.header import Row, filled, find_header, is_value, unique_names
from aspectra.tables.columns.vocabulary import fold
from aspectra.tables.formats.csv_formulas import is_own_header, unguard
from aspectra.tables.table import MAX_COLUMNS, Record, Table

_SAMPLE_ROWS = 200
_TOTALS = ("total", "totals", "grand total", "sum")
_TOTAL_NOTE = "Passed over the row of totals at the end."


class FlaggedRow(list[Any]):
    """A row with something wrong in it, which its record is to be warned of."""

    def __init__(self, cells: Iterable[Any], warning: str) -> None:
        super().__init__(cells)
        self.warning = warning


def table_from_rows(
    name: str,
    rows: Callable[[], Iterator[Row]],
    *,
    wanted: Sequence[str],
    separator: str | None,
) -> Table:
    """`wanted` are column names that the user gave. `separator` is None for a sheet."""
    sample = [(i, row) for i, row in enumerate(_first_rows(rows())) if filled(row)]
    if max((len(row) for _, row in sample), default=0) > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns, which is the limit.")
    header = find_header(sample, {fold(each) for each in wanted})
    own = separator is not None and is_own_header(header.columns)
    if own:
        header = replace(header, columns=list(map(unguard, header.columns)))

    notes = list(header.notes)

    def read() -> Iterator[Record]:
        empty, held = 0, None
        for line, row in islice(enumerate(rows(), 1), header.skip, None):
            if not (filled(row) or isinstance(row, FlaggedRow)):
                empty += 1
                continue
            if held:
                yield held
            # With one column, an empty row between others is a blank answer.
            for _ in range(empty if len(header.columns) == 1 else 0):
                yield Record({header.columns[0]: ""})
            cells = list(map(unguard, row)) if own else row
            record = _record(header.columns, cells, separator, line)
            empty, held = 0, record if _is_total(row) else None
            if not held:
                yield record
        if held and _TOTAL_NOTE not in notes:
            notes.append(_TOTAL_NOTE)

    return Table(name, read, header.columns, header.captions, notes, separator is not None)


def _is_total(row: Row) -> bool:
    label, *sums = filled(row) or [""]
    return bool(sums) and fold(str(label)).rstrip(":") in _TOTALS and all(map(is_value, sums))


def _first_rows(rows: Iterator[Row]) -> Iterator[Row]:
    count = 0
    for row in rows:
        yield row
        count += bool(filled(row))
        if count == _SAMPLE_ROWS:
            return


def _record(columns: Sequence[str], row: Row, separator: str | None, line: int) -> Record:
    cells, width, warning = list(row), len(columns), None
    while len(cells) > width and not filled(cells[-1:]):
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        error = f"The row has {len(cells):,} cells; the limit is {MAX_COLUMNS:,}."
        return Record(dict(zip(columns, cells, strict=False)), error=error, line=line)
    if isinstance(row, FlaggedRow):
        warning = row.warning
    if separator is not None and len(cells) != width:
        warning = f"The row has {len(cells)} cells where the table has {width} columns."
        # A separator in prose is followed by a space, and one between cells is not.
        broken = [i for i in range(1, len(cells)) if cells[i].startswith(" ")]
        if broken and len(cells) - len(broken) == width:
            for i in reversed(broken):
                cells[i - 1 : i + 1] = [cells[i - 1] + separator + cells[i]]
            warning += f" Cells that an unquoted {separator!r} had split were joined again."
    names = (
        unique_names([*columns, *[""] * (len(cells) - width)]) if len(cells) > width else columns
    )
    cells += [None if separator is None else ""] * (width - len(cells))
    return Record(dict(zip(names, cells, strict=True)), warning, line=line)
