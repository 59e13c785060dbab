"""What tests in several folders share."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from aspectra import Analysis, Entity, Monitor, Opinion, Polarity, Span
from aspectra.result import Result, to_json
from aspectra.tables.columns.text import choose_text_column
from aspectra.tables.open import open_table
from aspectra.tables.profile import profile_table
from aspectra.tables.source import open_source
from aspectra.tables.texts import texts_of

ROOT = Path(__file__).parent.parent
FIXTURES = Path(__file__).parent / "fixtures"
TINY_MODEL = FIXTURES / "model-format-1"
TINY_EXPLAINED = FIXTURES / "model-format-1-explained"
EXAMPLE = ROOT / "examples" / "reviews.csv"
COMMAND = [sys.executable, "-m", "aspectra"]
HOSTILE_HTML = "</script><script>alert(1)</script><img src=x onerror=alert(2)>\"'{{7*7}}<!--😍"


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


def blocks(page, language):
    """The code examples on one of the docs' pages."""
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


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
        column, _ = choose_text_column(profile_table(table))
        return list(texts_of(table, [column], None, None))


def texts(path, **options):
    return [each.text for each in read(path, **options)]


def skip(reason):
    if os.environ.get("ASPECTRA_NO_SKIPS"):
        pytest.fail(f"This test may not be skipped here, and it {reason}")
    pytest.skip(reason)


def made_up_result(row, *opinions, text=None, error=None, warnings=(), column="review", **fields):
    """A line of a results file. An opinion is (aspect, category, polarity), and maybe an entity."""
    text, listed = text or "", []
    for aspect, category, polarity, *entity in opinions:
        start, words = len(text), {"positive": "great", "negative": "awful"}.get(polarity, "there")
        text += f"{aspect or 'It'} was {words}. "
        opinion = Opinion(
            aspect=aspect and Span.of(text, start, start + len(aspect)),
            category=category,
            polarity=Polarity(polarity),
            confidence=0.9,
            sentence=Span.of(text, start, len(text) - 1),
            expression=Span.of(text, len(text) - 7, len(text) - 2),
            entity=Entity(*entity, *entity) if entity else None,
        )
        listed.append(opinion)
    source = {"model": "made-up@0", "scheme": "restaurants", "column": column}
    analysis = Analysis(text, tuple(listed), tuple(warnings))
    return Result(row=row, fields=fields, analysis=analysis, error=error, **source)


def topical_result(row, *opinions, **fields):
    """An opinion is a sign and a topic, as in "-fees" or "?dark mode", or a dict that has that."""
    given = [{"topic": each} if isinstance(each, str) else each for each in opinions]
    signs = {"-": "negative", "?": "negative", "+": "positive"}
    said = [(each["topic"][1:], "service", signs[each["topic"][0]]) for each in given]
    result = made_up_result(row, *said, **fields)
    topical = [
        replace(opinion, **each | {"topic": each["topic"][1:], "request": each["topic"][0] == "?"})
        for opinion, each in zip(result.analysis.opinions, given, strict=True)
    ]
    analysis = replace(result.analysis, opinions=tuple(topical))
    return replace(result, analysis=analysis, scheme="general")


def save_results(path, results):
    return write(path, "".join(to_json(result.to_dict()) + "\n" for result in results))


@contextmanager
def serving(*arguments, **options):
    """`aspectra serve` on a free port of loopback. Yields the process and its address."""
    command = [*COMMAND, "serve", "--port", "0", *map(str, arguments)]
    if os.name == "posix":  # under nohup it would inherit, and keep, an ignored SIGHUP
        options["preexec_fn"] = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            yield process, re.search(r"http://\S+(?=/ )", process.stderr.readline())[0]
        finally:
            process.terminate()
            process.communicate(timeout=60)
