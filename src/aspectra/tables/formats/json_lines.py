"""JSON Lines. A line that does not parse is one failed record."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from aspectra.tables.formats.json_stream import DECODER, FILLER, TOO_DEEP, is_too_deep
from aspectra.tables.lines import read_lines
from aspectra.tables.source import Source
from aspectra.tables.table import Record

_LONGEST_PYTHON_LINE = 200_000


def has_a_record_a_line(head: str) -> bool:
    lines = [line.strip("\ufeff \t") for line in re.split("[\r\n]+", head.strip())[:50]]
    # An array laid out with a record on each line has lines that parse too.
    if lines[0].startswith("[") or lines[0].endswith(("[", "{")):
        return False
    parsed = [
        line for line in lines if line.startswith(("{", '"')) and not _line_record(line).error
    ]
    if len(lines) < 2:
        return bool(parsed) and lines[0].startswith("{'")
    return parsed[:1] == lines[:1] or (
        not lines[0].endswith(",") and any(line[0] == "{" for line in parsed)
    )


def line_records(source: Source) -> Iterator[Record]:
    return (_line_record(line) for line in read_lines(source) if not FILLER.fullmatch(f"{line}\n"))


def as_record(value: Any) -> Record:
    return Record(value if isinstance(value, dict) else {} if value is None else {"text": value})


def _line_record(line: str) -> Record:
    try:
        value = _decode(line.strip().removesuffix(","))
        problem = TOO_DEEP if is_too_deep(value) else None
    except RecursionError:
        problem = TOO_DEEP
    except ValueError as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "a number is too long"
        problem = f"not valid JSON ({cause})"
    if problem is None and isinstance(value, list):
        problem = "a list, not an object"
    if problem:
        return Record({"unread_line": line.rstrip("\r\n")}, error=f"The line is {problem}.")
    return as_record(value)


def _decode(line: str) -> Any:
    # Some well-known dumps are printed Python dicts.
    if line.startswith("{'") and len(line) < _LONGEST_PYTHON_LINE:
        try:
            return json.loads(json.dumps(ast.literal_eval(line)))
        except (SyntaxError, ValueError, TypeError, MemoryError):
            pass
    if line.endswith("}"):
        line = line[:-1].rstrip().removesuffix(",") + "}"
    return DECODER.decode(line)
