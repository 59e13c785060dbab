"""Read back one of our tables, after someone has changed, added, deleted or sorted its rows."""

import json
import re
import sqlite3
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from typing import Any

from aspectra.corpora.checks import Faults
from aspectra.errors import InputError
from aspectra.opinions import Analysis
from aspectra.result import Result, plain
from aspectra.results.edited_rows import Header, Names, Row, opinion_in, whole_number
from aspectra.results.read import read_results
from aspectra.tables.formats.json import is_json
from aspectra.tables.formats.parquet import is_parquet
from aspectra.tables.formats.workbooks import Workbook, is_workbook
from aspectra.tables.open import open_table
from aspectra.tables.source import Source
from aspectra.tables.table import Record, Table
from aspectra.text.words import sentence_key

# A table does not say which model made it.
MODEL = "unknown"
_WANTED = ("text", "polarity")
_OUR_SHEET = re.compile(r"Opinions(?: \d+)?")
_REPEAT = re.compile(r"Repeats row (\d+), so it is left out")

# A row that was added without a number belongs to the first review with the same text.
_IN_ORDER = """
SELECT coalesce(number, (
    SELECT min(number) FROM rows AS other WHERE other.wording = rows.wording AND wording != ''
)) AS record, CASE WHEN number IS NULL THEN wording END, content
FROM rows ORDER BY record IS NULL, record, number IS NULL, 2, rowid
"""


def read_any_results(source: Source, categories: Sequence[str] = ()) -> Iterator[Result]:
    """The results in JSON or in a table, whose categories are spelt as in `categories`."""
    is_table = is_workbook(source) or is_parquet(source)
    if not is_table and (is_json(source) or not source.text_head(1024).strip()):
        return read_results(source)
    return _read_table(source, categories)


def _read_table(source: Source, categories: Sequence[str]) -> Iterator[Result]:
    """A review's rows may be anywhere, so they are sorted on the disk, in a temporary database."""
    with closing(sqlite3.connect("")) as store:
        store.execute("CREATE TABLE rows (number, wording, content)")
        faults, used, topics = Faults(source.name), Counter[str](), Counter[str]()
        for row in _rows(source):
            with faults.at(_place(row)):
                number = whole_number(row.cells["row"], "row")
                wording = _wording(row).encode(errors="replace").decode()
                store.execute(
                    "INSERT INTO rows VALUES (?, ?, ?)", (number, wording, json.dumps(row))
                )
            used[row.cells["category"]] += 1
            topics[row.cells["topic"]] += 1
        store.execute("CREATE INDEX by_wording ON rows (wording)")
        names, last = Names(used, topics, categories), 0
        records = groupby(store.execute(_IN_ORDER), lambda r: r[1] if r[0] is None else r[0])
        for key, group in records:
            last = key if isinstance(key, int) else last + 1
            for rows in _by_text([Row(*json.loads(content)) for *_, content in group]):
                yield _result(last, rows, names, faults)
        faults.check()


def _by_text(rows: Sequence[Row]) -> list[list[Row]]:
    """A record has a text for each text column. An added row may lack the column or the text."""
    texts: dict[tuple[str, str], list[Row]] = {}
    keyed = [((row.cells["text_column"], _wording(row)), row) for row in rows]
    for key, row in sorted(keyed, key=lambda pair: not all(pair[0])):
        column, wording = key
        fitting = (k for k in texts if column in ("", k[0]) and wording in ("", k[1]))
        texts.setdefault(next(fitting, key), []).append(row)
    return list(texts.values())


def _wording(row: Row) -> str:
    return sentence_key(row.cells["text"].strip())


def _tables(source: Source) -> list[Table]:
    if is_workbook(source):
        book = Workbook(source)
        if ours := list(filter(_OUR_SHEET.fullmatch, book.sheets)):
            return [book.table(name, _WANTED) for name in ours]
    return [open_table(source, wanted=_WANTED)]


def _rows(source: Source) -> Iterator[Row]:
    for table in _tables(source):
        # Parquet's records bring their own keys.
        header = Header(table.columns or [*next(table.read(), Record({})).values])
        if not header.is_ours:
            raise InputError(
                f"{source.name} is not one of Aspectra's results: a table of them has the columns "
                "text, polarity and category. `aspectra analyze FILE -o results.xlsx` writes one, "
                "and with --report, the report."
            )
        for position, record in enumerate(table.read(), 2):
            row = header.row(record.line or position, plain(record.values))
            if record.error:
                raise InputError(f"{source.name}, {_place(row)}: {record.error}")
            yield row


def _result(number: int, rows: Sequence[Row], names: Names, faults: Faults) -> Result:
    def first(name: str) -> str:
        return next((row.cells[name] for row in rows if row.cells[name]), "")

    text, opinions = first("text"), []
    fields: dict[str, Any] = {}
    for row in rows:
        fields |= {key: value for key, value in row.fields.items() if fields.get(key) in (None, "")}
        with faults.at(_place(row)):
            if opinion := opinion_in(row.cells, text):
                category, topic = names.category(opinion.category), names.topic(opinion.topic)
                opinions.append(replace(opinion, category=category, topic=topic))
    opinions.sort(key=lambda opinion: opinion.sentence.start if opinion.sentence else 0)
    warnings = first("warnings")
    repeat = _REPEAT.search(warnings)
    return Result(
        row=number,
        fields=fields,
        analysis=Analysis(
            text, tuple(opinions), (warnings,) if warnings else (), first("language") or None
        ),
        error=None if opinions else first("error") or None,
        model=MODEL,
        scheme=names.scheme,
        column=first("text_column") or None,
        duplicate_of=int(repeat[1]) if repeat else None,
    )


def _place(row: Row) -> str:
    text = textwrap.shorten(row.cells["text"][:200], 40)
    return f"row {row.line} of the sheet" + (f" ({text!r})" if text else "")
