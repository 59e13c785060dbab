"""Unlabelled reviews, from any file that `aspectra analyze` reads."""

from aspectra.monitor import Monitor
from aspectra.system.paths import StrPath
from aspectra.tables.columns.text import choose_text_column, find_column
from aspectra.tables.open import open_table
from aspectra.tables.profile import profile_table
from aspectra.tables.source import open_source
from aspectra.tables.table import look_up, review_text
from aspectra.text.answers import is_blank


def read_reviews(file: StrPath, monitor: Monitor, column: str | None = None) -> list[str]:
    """The distinct texts that are not blank, in order."""
    with open_source(file) as source:
        table = open_table(source, wanted=[column] if column else [])
        found = profile_table(table)
        if not found.records:
            monitor.warn(f"{source.name} holds no reviews.")
            return []
        name = find_column(found, column) if column else choose_text_column(found)[0]
        texts = {review_text(look_up(record.values, name)): None for record in table.read()}
    kept = [text for text in texts if not is_blank(text)]
    monitor.note(f"{source.name}: {len(kept):,} distinct reviews in the column '{name}'.")
    return kept
