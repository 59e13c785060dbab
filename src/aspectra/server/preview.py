"""Look at an uploaded file before the slow work: what it holds, and which columns would be read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from aspectra.errors import AspectraError, InputError
from aspectra.monitor import Monitor
from aspectra.report.api import Choice, choose
from aspectra.server.file_schemas import FileSettings, Preview, PreviewColumn
from aspectra.server.limits import MAX_TEXT_COLUMNS, Limits
from aspectra.server.wording import plainly, size_in_words
from aspectra.tables.columns.choose import ReportOptions
from aspectra.tables.columns.headings import HEADINGS, read_heading
from aspectra.tables.columns.text import find_column, likely_text_columns
from aspectra.tables.formats.parquet import is_parquet
from aspectra.tables.formats.workbooks import Workbook, is_workbook
from aspectra.tables.open import open_table
from aspectra.tables.profile import TableProfile, profile_table
from aspectra.tables.source import Source, open_source
from aspectra.tables.table import look_up, review_text

_ROWS, _CELL_CHARACTERS = 3, 160
_HEADING_NAMES = {heading: name for name, heading in HEADINGS.items()}


@dataclass
class _DateQuestion(Monitor):
    """The order of the dates is all that `choose_columns` asks."""

    asked: str | None = None

    def ask(self, question: str, choices: Sequence[str]) -> str:
        self.asked = question
        return choices[0]


@contextmanager
def open_upload(path: Path, settings: FileSettings, limits: Limits) -> Iterator[Source]:
    """A small gzip file can hold more than any disk."""
    with open_source(path, encoding=settings.encoding) as source:
        size = 0
        with source.binary() as stream:
            while chunk := stream.read(1 << 20):
                if (size := size + len(chunk)) > limits.unpacked_bytes:
                    limit = size_in_words(limits.unpacked_bytes)
                    raise InputError(f"Unpacked, {source.name} is over the limit of {limit}.")
        yield source


def report_choice(
    found: TableProfile, settings: FileSettings, texts: Sequence[str], monitor: Monitor
) -> Choice:
    options = ReportOptions(
        by=settings.by,
        date_column=settings.date_column,
        rating_column=settings.rating_column,
        date_order=settings.date_order,
    )
    return choose(found, options, monitor, besides=texts)


def preview(path: Path, settings: FileSettings, limits: Limits, root: Path) -> Preview:
    """As much as can be read is given even with a `problem`, so that the user can mend it."""
    seen = Preview(settings=settings.model_copy())
    try:
        with open_upload(path, settings, limits) as source:
            if is_workbook(source):
                seen.sheets = Workbook(source).sheets
            elif not is_parquet(source):
                seen.encoding = source.encoding
            table = open_table(source, sheet=settings.sheet, wanted=settings.text_column)
            found = profile_table(table)
            seen.records, seen.columns = found.records, _first_cells(found)
            seen.notes = [plainly(note, root) for note in table.notes]
            _settle(found, seen)
    except AspectraError as error:
        seen.problem = plainly(str(error), root)
    return seen


def _first_cells(found: TableProfile) -> list[PreviewColumn]:
    records = list(islice(found.table.read(), _ROWS))
    return [
        PreviewColumn(
            name=name,
            caption=found.table.captions.get(name),
            heading=_HEADING_NAMES[read_heading(name, found.table.captions.get(name, ""))],
            cells=[review_text(look_up(r.values, name))[:_CELL_CHARACTERS] for r in records],
        )
        for name in found.columns
    ]


def _settle(found: TableProfile, seen: Preview) -> None:
    settings, name = seen.settings, found.table.name
    if not found.records:
        raise InputError(f"{name} is empty, or has only a header.")
    named = [find_column(found, column) for column in settings.text_column]
    settings.text_column = named or likely_text_columns(found)[0][:MAX_TEXT_COLUMNS]
    question = _DateQuestion()
    columns = report_choice(found, settings, settings.text_column, question).columns
    settings.date_column, settings.rating_column = columns.dates, columns.ratings
    if question.asked:
        seen.needs_date_order = True
        raise InputError(question.asked)
    if not settings.text_column:
        raise InputError(f"No column of {name} looks like reviews. Choose the columns to analyse.")
