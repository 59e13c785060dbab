"""Find the header in rows of cells, as a CSV file or a sheet has them, and make records."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from aspectra.errors import InputError
from aspectra.files.guard import is_own_header, unguard
from aspectra.files.names import fold, is_known_name, is_question
from aspectra.files.table import MAX_COLUMNS, Record, Table, as_text

Row = Sequence[Any]
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 30
# Numbers, amounts, dates and times, however they are spelt.
_VALUE = re.compile(
    r"(?:[\d\s.,:/%$€£+()TZ\u2212-]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|am|pm|utc)++",
    re.IGNORECASE,
)
_SECOND_ROW_MARKS = ("response", "open-ended response", "response id", "response type")
_TOTALS = ("total", "totals", "grand total", "sum")
_TOTAL_NOTE = "Passed over the row of totals at the end."
_IDENTIFIER = re.compile(r"[^\W\d]\w*?(?:_|[a-z][A-Z]|\d)\w*")


@dataclass(frozen=True)
class _Layout:
    """`skip` counts the rows above the first record, empty ones included."""

    columns: list[str]
    captions: dict[str, str]
    skip: int
    notes: list[str]


def table_from_rows(
    name: str,
    rows: Callable[[], Iterator[Row]],
    *,
    wanted: Sequence[str],
    separator: str | None,
) -> Table:
    """`wanted` are column names that the user gave. `separator` is None for a sheet."""
    sample = [(i, row) for i, row in enumerate(_first_rows(rows())) if _filled(row)]
    if max((len(row) for _, row in sample), default=0) > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns, which is the limit.")
    layout = _lay_out(sample, {fold(each) for each in wanted})
    own = separator is not None and is_own_header(layout.columns)
    if own:
        layout = replace(layout, columns=list(map(unguard, layout.columns)))

    notes = list(layout.notes)

    def read() -> Iterator[Record]:
        empty, held = 0, None
        for row in islice(rows(), layout.skip, None):
            if not _filled(row):
                empty += 1
                continue
            if held:
                yield held
            # With one column, an empty row between others is a blank answer.
            for _ in range(empty if len(layout.columns) == 1 else 0):
                yield Record({layout.columns[0]: ""})
            record = _record(layout.columns, list(map(unguard, row)) if own else row, separator)
            empty, held = 0, record if _is_total(row) else None
            if not held:
                yield record
        if held and _TOTAL_NOTE not in notes:
            notes.append(_TOTAL_NOTE)

    return Table(name, read, layout.columns, layout.captions, notes, separator is not None)


def _is_total(row: Row) -> bool:
    label, *sums = _filled(row)
    return bool(sums) and fold(str(label)).rstrip(":") in _TOTALS and all(map(_is_value, sums))


def _first_rows(rows: Iterator[Row]) -> Iterator[Row]:
    filled = 0
    for row in rows:
        yield row
        filled += bool(_filled(row))
        if filled == _SAMPLE_ROWS:
            return


def _lay_out(sample: Sequence[tuple[int, Row]], wanted: set[str]) -> _Layout:
    if not sample:
        return _Layout(["text"], {}, 0, [])
    rows = [row for _, row in sample]
    at = _header_position(rows, wanted)
    if at is None:
        width = _usual_width(rows)
        if width == 1:
            return _Layout(["text"], {}, 0, [])
        note = "There is no header row, so the columns are called column_1, column_2 and so on."
        return _Layout(_unique([""] * width), {}, 0, [note])

    notes = [f"Passed over {at} title row{'s' * (at > 1)} above the header."] if at else []
    header = [as_text(cell).strip() for cell in rows[at]]
    # A separator at the end of every line does not make a column.
    while len(header) > 1 and not header[-1] and not _column(rows[at:], len(header) - 1):
        header.pop()
    second: list[str] = []
    if at + 1 < len(rows) and _is_second_header(header, rows[at + 1], rows[at + 2 :]):
        at += 1
        second = [as_text(cell).strip() for cell in rows[at]]
        notes.append("The header has two rows; either names a column.")
        question = ""
        for i, caption in enumerate(second[: len(header)]):
            question = header[i] or question
            header[i] = header[i] or (caption and f"{question} - {caption}".removeprefix(" - "))
    if at + 1 < len(rows) and str(rows[at + 1][0]).startswith('{"ImportId"'):
        at += 1  # Qualtrics adds a third, for machines
    columns = _unique(header)
    captions = {
        column: caption for column, caption in zip(columns, second, strict=False) if caption
    }
    return _Layout(columns, captions, sample[at][0] + 1, notes)


def _header_position(rows: Sequence[Row], wanted: set[str]) -> int | None:
    """The first row that reads as a header, with nothing but titles above it."""
    usual = Counter(len(_filled(row)) for row in rows[len(rows) // 2 :]).most_common(1)[0][0]
    found: int | None = None
    best = (0, 0)
    for at, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        cells = _filled(row)
        known = sum(isinstance(c, str) and (fold(c) in wanted or is_known_name(c)) for c in cells)
        # Below a header, only a fuller row of known names can be a better one.
        if (found is None or (len(cells) > best[0] and known >= best[1])) and _is_header(
            row, rows[at + 1 :], known
        ):
            found, best = at, (len(cells), known)
        # "Exported on, 1 May" is as wide as a table of two columns, and is still a title.
        labelled = len(cells) == 2 and at < 5 and found is None and _names_follow(rows[at + 1 :])
        if len(cells) >= min(usual, max(2, usual // 2 + 1)) and not labelled:
            break
    return found


def _names_follow(rows: Sequence[Row]) -> bool:
    return any(
        len(cells) > 1 and all(isinstance(cell, str) and is_known_name(cell) for cell in cells)
        for cells in map(_filled, rows[:5])
    )


def _is_header(row: Row, below: Sequence[Row], known: int) -> bool:
    cells = _filled(row)
    values = sum(map(_is_value, cells))
    columns = [(cell, _column(below, i)) for i, cell in enumerate(row) if _filled([cell])]
    contrast = any(not _is_value(cell) and _holds_values(column) for cell, column in columns)
    if len(row) == len(cells) + 1 and list(map(str, cells)) == list(map(str, range(len(cells)))):
        return not _filled(row[:1])  # pandas numbers the columns that have no names
    if values:  # a column may be called 2024, but then the others must be plain names
        return known > values or (known > 0 and contrast)
    repeats = sum(cell in column for cell, column in columns)
    if known:
        return known > repeats or known == len(cells)
    if len(cells) == 1 and max(map(len, map(_filled, below)), default=1) == 1:
        # Taking a review for a header would lose it; the reverse only adds a record.
        return bool(_IDENTIFIER.fullmatch(cells[0].strip())) or _asks(cells[0])
    if len(cells) == 1 and len(row) != 2:
        return False
    label_like = all(
        (len(c.split()) <= 3 and not c.rstrip().endswith((".", "!"))) or _asks(c) for c in cells
    )
    return not repeats and (contrast or label_like)


def _is_second_header(header: Sequence[str], row: Row, below: Sequence[Row]) -> bool:
    cells = _filled(row)
    if len(header) < 2 or not below or any(map(_is_value, cells)):
        return False
    if any(fold(cell) in _SECOND_ROW_MARKS for cell in cells):
        return True
    # Words where every later row has a number or a date, and not the "n/a" of a first record.
    over_values = [
        cell
        for i, cell in enumerate(row)
        if _filled([cell]) and (column := _column(below, i)) and all(map(_is_value, column))
    ]
    echoes = sum(
        _letters(name) == _letters(as_text(cell)) != ""
        for name, cell in zip(header, row, strict=False)
    )
    questions = sum(map(_asks, cells))
    return (
        echoes > 0
        or len(over_values) == len(cells)  # a row of units
        or 2 * questions > len(cells)
        or any(is_known_name(cell) or _asks(cell) for cell in over_values)
        or (bool(over_values) and questions > 0)
    )


def _record(columns: Sequence[str], row: Row, separator: str | None) -> Record:
    cells, width, warning = list(row), len(columns), None
    while len(cells) > width and not _filled(cells[-1:]):
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        error = f"The row has {len(cells):,} cells; the limit is {MAX_COLUMNS:,}."
        return Record(dict(zip(columns, cells, strict=False)), error=error)
    if separator is not None and len(cells) != width:
        warning = f"The row has {len(cells)} cells where the table has {width} columns."
        # A separator in prose is followed by a space, and one between cells is not.
        broken = [i for i in range(1, len(cells)) if cells[i].startswith(" ")]
        if broken and len(cells) - len(broken) == width:
            for i in reversed(broken):
                cells[i - 1 : i + 1] = [cells[i - 1] + separator + cells[i]]
            warning += f" Cells that an unquoted {separator!r} had split were joined again."
    names = _unique([*columns, *[""] * (len(cells) - width)]) if len(cells) > width else columns
    cells += [None if separator is None else ""] * (width - len(cells))
    return Record(dict(zip(names, cells, strict=True)), warning)


def _unique(names: Sequence[str]) -> list[str]:
    """Unnamed columns become column_N, and a repeated name gains _2, _3 and so on."""
    given, taken = set(names), dict[str, None]()
    copies: Counter[str] = Counter()
    for position, name in enumerate(names, 1):
        stem = candidate = name or f"column_{position}"
        while candidate in taken or (candidate != name and candidate in given):
            copies[stem] += 1
            candidate = f"{stem}_{copies[stem] + 1}"
        taken[candidate] = None
    return list(taken)


def _usual_width(rows: Sequence[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _filled(row: Row) -> list[Any]:
    return [c for c in row if c is not None and (not isinstance(c, str) or c.strip())]


def _column(rows: Sequence[Row], index: int) -> list[Any]:
    return _filled([row[index] for row in rows if index < len(row)])


def _is_value(cell: Any) -> bool:
    if not isinstance(cell, str):
        return True
    return any(map(str.isdigit, cell[:40])) and _VALUE.fullmatch(cell) is not None


def _holds_values(column: Sequence[Any]) -> bool:
    return bool(column) and sum(map(_is_value, column)) >= 0.8 * len(column)


def _asks(cell: str) -> bool:
    """Whether a cell reads as a survey's question or prompt."""
    lowered = cell.strip().lower()
    opening = ("what", "why", "how", "any", "which", "please", "tell us", "describe", "is there")
    return (
        len(cell) < 300
        and is_question(cell)
        and (lowered.startswith(opening) or " you" in lowered)
        and (lowered.endswith(("?", ":")) or lowered.startswith(("please", "tell us", "describe")))
        and not re.search(r"\b(?:i|me|my)\b|!", lowered)
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
