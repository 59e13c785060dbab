"""Find the header among the first rows of a table, below any titles, or find that it has none."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from aspectra.tables.columns.vocabulary import fold, is_known_name, is_question, names_a_review
from aspectra.tables.table import as_text

Row = Sequence[Any]
_MOST_TITLE_ROWS = 30
# Numbers, amounts, dates and times, however they are spelt.
_VALUE = re.compile(
    r"(?:[\d\s.,:/%$€£+()\u2212-]|(?<=\d)[TZ]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|am|pm|utc)++",
    re.IGNORECASE,
)
_SECOND_ROW_MARKS = ("response", "open-ended response", "response id", "response type")
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId""")
_ANSWERS = ("n/a", "na", "null", "yes", "no", "true", "false", "positive", "negative", "neutral")
_IDENTIFIER = re.compile(r"[^\W\d]\w*?(?:_|[a-z][A-Z]|\d)\w*")


@dataclass(frozen=True)
class Header:
    """`skip` counts the rows above the first record, empty ones included."""

    columns: list[str]
    captions: dict[str, str]
    skip: int
    notes: list[str]


def find_header(sample: Sequence[tuple[int, Row]], wanted: set[str]) -> Header:
    """`sample` has the first rows that are not empty, each with its position."""
    if not sample:
        return Header(["text"], {}, 0, [])
    rows = [row for _, row in sample]
    questions = _question_row(rows)
    at = _header_position(rows, wanted) if questions is None else questions
    if at is None:
        width = _usual_width(rows)
        if width == 1:
            return Header(["text"], {}, 0, [])
        note = "There is no header row, so the columns are called column_1, column_2 and so on."
        return Header(unique_names([""] * width), {}, 0, [note])

    notes = [f"Passed over {at} title row{'s' * (at > 1)} above the header."] if at else []
    header = [as_text(cell).strip() for cell in rows[at]]
    # A separator at the end of every line does not make a column.
    while len(header) > 1 and not header[-1] and not _column(rows[at:], len(header) - 1):
        header.pop()
    # R gives the column of row numbers no cell in the header.
    if (
        len(rows) > at + 1
        and all(
            len(row) == len(rows[at]) + 1
            and str(row[0]).isdigit()
            and not any(str(cell).startswith(" ") for cell in row)
            for row in rows[at + 1 :]
        )
        and _column(rows[at + 1 :], len(rows[at]))
    ):
        header.insert(0, "")
    second: list[str] = []
    if questions is not None or (
        at + 1 < len(rows) and _is_second_header(header, rows[at + 1], rows[at + 2 :])
    ):
        at += 1
        second = [as_text(cell).strip() for cell in rows[at]]
        header += [""] * (len(second) - len(header) if questions is not None else 0)
        notes.append("The header has two rows; either names a column.")
        question = ""
        for i, caption in enumerate(second[: len(header)]):
            question = header[i] or question
            header[i] = header[i] or (caption and f"{question} - {caption}".removeprefix(" - "))
    if at + 1 < len(rows) and _is_for_machines(rows[at + 1]):
        at += 1
    columns = unique_names(header)
    captions = {
        column: caption for column, caption in zip(columns, second, strict=False) if caption
    }
    return Header(columns, captions, sample[at][0] + 1, notes)


def _question_row(rows: Sequence[Row]) -> int | None:
    """The upper row of a survey tool's header of two, however few of its cells are filled.

    SurveyMonkey writes a question once, above its first tick box, and leaves the lower row empty
    under "Respondent ID".
    """
    for at, (upper, lower) in enumerate(pairwise(rows[:_MOST_TITLE_ROWS])):
        if len(filled(upper)) < 2 or any(map(is_value, filled(upper))):
            continue
        if at + 2 < len(rows) and _is_for_machines(rows[at + 2]):
            return at
        marks = {fold(as_text(cell)) for cell in lower}.intersection(_SECOND_ROW_MARKS)
        if "open-ended response" in marks:
            return at
        first = as_text(upper[0])
        if not filled(lower[:1]) and not any(map(is_value, filled(lower))):
            boxes = any(filled([b]) and not filled([a]) for a, b in zip(upper, lower, strict=False))
            if boxes and (_letters(first) == "respondentid" or (marks and is_known_name(first))):
                return at
    return None


def _is_for_machines(row: Row) -> bool:
    """Qualtrics adds a third header row, with quotes of either kind."""
    return any(_IMPORT_ID.match(as_text(cell)) for cell in filled(row)[:1])


def _header_position(rows: Sequence[Row], wanted: set[str]) -> int | None:
    """The first row that reads as a header, with nothing but titles above it."""
    usual = Counter(len(filled(row)) for row in rows[len(rows) // 2 :]).most_common(1)[0][0]
    found: int | None = None
    width = least = 0  # what a later row must have, in cells and known names, to be better
    for at, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        cells = filled(row)
        names = [c for c in cells if isinstance(c, str) and (fold(c) in wanted or is_known_name(c))]
        sure = any(fold(name) in wanted or names_a_review(name) for name in names)
        better = len(cells) > width and (len(names) >= least or sure)
        if better and _is_header(row, rows[at + 1 :], len(names), sure=sure):
            found, width, least = at, len(cells), len(names)
        # "Exported on, 1 May" is as wide as a table of two columns, and is still a title.
        labelled = len(cells) == 2 and at < 5 and not sure and _names_follow(rows[at + 1 :])
        if labelled:
            width = min(width, 1)
        elif len(cells) >= usual:
            break
        elif 2 * len(cells) > usual:  # this may well be a record, so only names will do from here
            least = max(least, 1)
    return found


def _names_follow(rows: Sequence[Row]) -> bool:
    return any(
        len(cells) > 1 and all(isinstance(cell, str) and is_known_name(cell) for cell in cells)
        for cells in map(filled, rows[:5])
    )


def _is_header(row: Row, below: Sequence[Row], known: int, *, sure: bool) -> bool:
    """`known` counts the row's known names; `sure` says that one of them names the reviews."""
    cells = filled(row)
    values = sum(map(is_value, cells))
    columns = [(cell, _column(below, i)) for i, cell in enumerate(row) if filled([cell])]
    contrast = any(not is_value(cell) and _holds_values(column) for cell, column in columns)
    repeats = sum(cell in column for cell, column in columns if not is_value(cell))
    if len(row) == len(cells) + 1 and list(map(str, cells)) == list(map(str, range(len(cells)))):
        return not filled(row[:1])  # pandas numbers the columns that have no names
    if values:  # a column may be called 2024, but then the others must be plain names
        return not repeats and (known > values or sure or (known > 0 and contrast))
    if known:
        return contrast or known > repeats or known == len(cells)
    # From here on there is doubt. Taking a review for a header would lose it, and the reverse only
    # adds a record.
    if len(cells) == 1 and max(map(len, map(filled, below)), default=1) == 1:
        return bool(_IDENTIFIER.fullmatch(cells[0].strip())) or _asks(cells[0])
    if len(cells) == 1 and len(row) != 2:
        return False
    asked = 2 * sum(map(_asks, cells)) > len(cells)
    return not repeats and (contrast or asked or all(_is_label(c) or _asks(c) for c in cells))


def _is_label(cell: str) -> bool:
    words = cell.split()
    return (
        len(words) <= 3
        and (len(words) == 1 or cell.istitle())
        and not cell.rstrip().endswith((".", "!"))
        and fold(cell) not in _ANSWERS
    )


def _is_second_header(header: Sequence[str], row: Row, below: Sequence[Row]) -> bool:
    cells = filled(row)
    if len(header) < 2 or not below or any(map(is_value, cells)) or _is_for_machines(row):
        return False
    if any(fold(cell) in _SECOND_ROW_MARKS for cell in cells):
        return True
    # Words where every later row has a number or a date.
    over_values = [
        cell
        for i, cell in enumerate(row)
        if filled([cell])
        and fold(cell) not in _ANSWERS
        and (column := _column(below, i))
        and all(map(is_value, column))
    ]
    pairs = list(zip(header, map(as_text, row), strict=False))
    # Under "review", a question is a customer's.
    questions = sum(_asks(cell) and not is_known_name(name) for name, cell in pairs)
    return (
        any(_letters(name) == _letters(cell) != "" for name, cell in pairs)
        or len(over_values) == len(cells)  # a row of units
        or 2 * questions > len(cells)
        or any(is_known_name(cell) or _asks(cell) for cell in over_values)
        or (bool(over_values) and questions > 0)
    )


def unique_names(names: Sequence[str]) -> list[str]:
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


def filled(row: Row) -> list[Any]:
    return [c for c in row if c is not None and (not isinstance(c, str) or c.strip())]


def _column(rows: Sequence[Row], index: int) -> list[Any]:
    return filled([row[index] for row in rows if index < len(row)])


def is_value(cell: Any) -> bool:
    if not isinstance(cell, str):
        return True
    return any(map(str.isdigit, cell[:40])) and _VALUE.fullmatch(cell) is not None


def _holds_values(column: Sequence[Any]) -> bool:
    column = column[2:] or column  # the first two cells may be further header rows
    return bool(column) and sum(map(is_value, column)) >= 0.8 * len(column)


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
