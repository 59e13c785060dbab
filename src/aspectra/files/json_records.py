"""JSON Lines, JSON arrays, and records nested under a key."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from aspectra.files.header import table_from_rows
from aspectra.files.json_stream import DECODER, FILLER, TOO_DEEP, JsonStream, is_too_deep
from aspectra.files.lines import read_lines
from aspectra.files.names import fold, names_a_review
from aspectra.files.source import Source
from aspectra.files.table import MAX_NESTING, Record, Table

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_OPENING = re.compile(r'\{\s*+["}]|\[\s*+[\[{"\]]')
_HEAD = 1 << 20
_SAMPLE_RECORDS = 50
Path = tuple[str, ...]


def is_json(source: Source) -> bool:
    head = _head(source)
    if source.suffix in _SUFFIXES:
        return head.startswith(("{", "[", '"')) or "\n{" in head
    return bool(_OPENING.match(head)) or head.count('\n{"') > max(1, head.count("\n") / 2)


def json_table(source: Source, wanted: Sequence[str]) -> Table:
    table = _outer_table(source, wanted)
    # Records such as products or an API's pages have no text, but a list of reviews each.
    first = [record.values for record in islice(table.read(), _SAMPLE_RECORDS)]
    if any(_text_keys(values, wanted) for values in first):
        return table
    lists = (
        key
        for values in first
        for key, value in values.items()
        if isinstance(value, list) and any(_text_keys(each, wanted) for each in value[:10])
    )
    key = next(lists, None)
    if key is None:
        return table
    table.notes.append(f"Read each item of the lists under {key!r} as a record.")
    return replace(table, read=lambda: (r for outer in table.read() for r in _spread(outer, key)))


def _spread(outer: Record, key: str) -> Iterator[Record]:
    """A record for each item of a list, with the outer record's other values beside its own."""
    items = outer.values.get(key)
    for item in items if isinstance(items, list) and items else [items or None]:
        own = _record(item).values
        shared = {f"parent_{k}" if k in own else k: v for k, v in outer.values.items() if k != key}
        yield replace(outer, values=shared | own)


def _text_keys(value: Any, wanted: Sequence[str]) -> set[str]:
    """The keys under which an object seems to hold a review."""
    return {
        key
        for key, text in (value.items() if isinstance(value, dict) else ())
        if isinstance(text, str)
        and not text.isdigit()
        and (names_a_review(key) or fold(key) in map(fold, wanted))
    }


def _outer_table(source: Source, wanted: Sequence[str]) -> Table:
    head = _head(source)
    if _has_a_record_a_line(head):

        def read() -> Iterator[Record]:
            lines = (line for line in read_lines(source) if not FILLER.fullmatch(f"{line}\n"))
            return map(_line_record, lines)

        return Table(source.name, read)
    if head.startswith("{"):
        return _object_table(source, wanted)
    first = next(_top_level(source), None)
    if isinstance(first, list):
        return _rows_table(source, lambda: _top_level(source), wanted)
    return Table(source.name, lambda: map(_record, _top_level(source)))


def _rows_table(source: Source, rows: Callable[[], Iterable[Any]], wanted: Sequence[str]) -> Table:
    """An array of arrays, which is a sheet by another name."""
    return table_from_rows(
        source.name,
        lambda: (row if isinstance(row, list) else [row] for row in rows()),
        wanted=wanted,
        separator=None,
    )


def _head(source: Source) -> str:
    return FILLER.sub("", source.text_head(_HEAD), count=1)


def _has_a_record_a_line(head: str) -> bool:
    lines = [line.strip("\ufeff \t") for line in re.split("[\r\n]+", head.strip())][:50]
    records = [line for line in lines if _line_record(line).error is None]
    # An array laid out with a record on each line has lines that parse too.
    if len(lines) < 2 or lines[0].startswith("[") or lines[0].endswith(("[", "{", ",")):
        return False
    return _line_record(lines[0]).error is None or any(line[0] == "{" for line in records)


def _line_record(line: str) -> Record:
    try:
        value = DECODER.decode(_without_trailing_commas(line))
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
    return _record(value)


def _without_trailing_commas(line: str) -> str:
    line = line.strip().removesuffix(",")
    return line[:-1].rstrip().removesuffix(",") + "}" if line.endswith("}") else line


def _record(value: Any) -> Record:
    return Record(value if isinstance(value, dict) else {} if value is None else {"text": value})


def _top_level(source: Source) -> Iterator[Any]:
    """The values in a file, one after another, with each array's elements in its place."""
    with source.text() as text:
        stream = JsonStream(text, source.name)
        while opener := stream.peek():
            for _ in stream.elements() if opener == "[" else [None]:
                yield stream.value()
            stream.take(",")


def _nested(source: Source) -> Iterator[tuple[Path, int, Any]]:
    """Each element of every array under the top objects: its keys, its size and its value."""

    def walk(path: Path) -> Iterator[tuple[Path, int, Any]]:
        if len(path) > MAX_NESTING:
            raise stream.error(TOO_DEEP)
        opener = stream.peek()
        if opener == "{":
            for key in stream.object_keys():
                yield from walk((*path, key))
        elif opener == "[":
            for _ in stream.elements():
                start, value = stream.position, stream.value()
                yield path, stream.position - start, value
        elif isinstance(value := stream.value(), str) and len(path) == 1:
            yield (*path, ""), len(value), value

    with source.text() as text:
        stream = JsonStream(text, source.name)
        while stream.peek():
            yield from walk(())
            stream.take(",")


def _object_table(source: Source, wanted: Sequence[str]) -> Table:
    """A file of objects: records themselves, or wrappers round a list of them."""
    sizes: Counter[Path] = Counter()
    text_keys: dict[Path, set[str]] = {}  # for each list of objects, those of its first
    is_record = False
    for path, size, value in _nested(source):
        if path[1:] == ("",):
            # An API's wrapper has a "message" too.
            is_record |= path[0] != "message" and bool(_text_keys({path[0]: value}, wanted))
        else:
            sizes[path] += size
            if isinstance(value, dict) and path not in text_keys:
                text_keys[path] = _text_keys(value, wanted)
    one_by_one = Table(source.name, lambda: map(_record, _top_level(source)))
    if is_record:
        return one_by_one
    # One list of plain texts streams; the other shapes have to be loaded to be told apart.
    if not text_keys and len(sizes) != 1:
        return _column_table(source, wanted) or one_by_one

    main = max(text_keys or sizes, key=lambda path: (bool(text_keys.get(path)), sizes[path]))
    # Reviews that are grouped, by product say, lie in several lists with the same keys.
    chosen = {main} | {path for path, keys in text_keys.items() if keys & text_keys[main]}
    others = [path for path in text_keys if path not in chosen]
    notes = [f"Read the records under {_listed([path for path in sizes if path in chosen])}."]
    notes += [f"Did not read the lists under {_listed(others)}."] if others else []

    def read() -> Iterator[Record]:
        for path, _, value in _nested(source):
            if path in chosen:
                group = {"group": ".".join(path)} if len(chosen) > 1 else {}
                yield Record(group | _record(value).values)

    return Table(source.name, read, notes=notes)


def _listed(paths: Sequence[Path]) -> str:
    shown = ", ".join(repr(".".join(path)) for path in paths[:5])
    return shown + (f" and {len(paths) - 5:,} more" if len(paths) > 5 else "")


def _column_table(source: Source, wanted: Sequence[str]) -> Table | None:
    """The shapes that pandas writes, and records keyed by their ids. Each is loaded whole."""
    documents = list(islice(_top_level(source), 2))
    if len(documents) != 1 or not documents[0]:
        return None
    document: dict[str, Any] = documents[0]
    parts = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _rows_table(source, lambda: [document["columns"], *document["data"]], wanted)
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        records = [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    elif not all(isinstance(part, dict) for part in parts):
        return None
    elif all(key.isdigit() for part in parts for key in part):
        index = dict.fromkeys(key for part in parts for key in part)
        records = [{column: part.get(key) for column, part in document.items()} for key in index]
    else:
        records = [{"key": key} | part for key, part in document.items()]
    return Table(source.name, lambda: map(Record, records))
