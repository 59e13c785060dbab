"""What tests in several folders share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from aspectra import Monitor
from aspectra.files.reading import open_table
from aspectra.files.source import open_source
from aspectra.files.survey import survey
from aspectra.files.text_column import choose_text_column
from aspectra.jobs.texts import texts_of

FIXTURES = Path(__file__).parent / "fixtures"
TINY_MODEL = FIXTURES / "model-format-1"
EXAMPLE = Path(__file__).parent.parent / "examples" / "reviews.csv"
COMMAND = [sys.executable, "-m", "aspectra"]


class Notes(Monitor):
    def __init__(self):
        self.notes, self.warnings = [], []

    def note(self, message):
        self.notes.append(message)

    def warn(self, message):
        self.warnings.append(message)

    def has(self, words):
        return any(words in note for note in self.notes)


def run(*arguments, **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        stderr=subprocess.PIPE,
        encoding="utf-8",
        timeout=120,
        **options,
    )


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def write(path, content, encoding="utf-8"):
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def records(path, **options):
    with open_source(path) as source:
        return [record.values for record in open_table(source, **options).read()]


def read(path, **options):
    """The texts that `analyze` would take from a file, with no flags."""
    with open_source(path) as source:
        table = open_table(source, **options)
        column, _ = choose_text_column(survey(table))
        return list(texts_of(table, [column], None, None))


def texts(path, **options):
    return [each.text for each in read(path, **options)]


def skip(reason):
    if os.environ.get("ASPECTRA_NO_SKIPS"):
        pytest.fail(f"This test may not be skipped here, and it {reason}")
    pytest.skip(reason)
