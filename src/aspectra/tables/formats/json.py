"""Tell a JSON file's shape, and read its records."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from aspectra.tables.columns.vocabulary import names_a_review
from aspectra.tables.formats.json_lines import as_record, has_a_record_a_line, line_records
from aspectra.tables.formats.json_nesting import list_wins, spread_lists, text_keys
from aspectra.tables.formats.json_stream import FILLER, TOO_DEEP, JsonStream
from aspectra.tables.formats.rows import table_from_rows
from aspectra.tables.source import Source
from aspectra.tables.table import MAX_NESTING, Record, Table

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_OPENING = re.compile(r"""\{\s*+(?:["}]|'[^']*':)|\[\s*+[{"\]]|\[\s*+\[\s*+[\[{"\]\d]""")
_HEAD = 1 << 20
Path = tuple[str, ...]


def is_json(source: Source) -> bool:
    head = _head(source)
    if source.suffix in _SUFFIXES:
        return head.startswith(("{", "[", '"')) or "\n{" in head
    return bool(_OPENING.match(head)) or head.count('\n{"') > max(1, head.count("\n") / 2)


def json_table(source: Source, wanted: Sequence[str]) -> Table:
    head = _head(source)
    if has_a_record_a_line(head):
        table = Table(source.name, lambda: line_records(source))
    elif head.startswith("{"):
        table = _object_table(source, wanted)
    else:
        table = _list_table(source, lambda: _top_level(source), wanted)
    return spread_lists(table, wanted)


def _head(source: Source) -> str:
    return FILLER.sub("", source.text_head(_HEAD), count=1)


def _list_table(
    source: Source, values: Callable[[], Iterable[Any]], wanted: Sequence[str]
) -> Table:
    """A list of records, of pages of records, or of rows, which is a sheet by another name."""

    def lists() -> Iterator[list[Any]]:
        return (each if isinstance(each, list) else [each] for each in values())

    first = next(iter(values()), None)
    if not isinstance(first, list):
        return Table(source.name, lambda: map(as_record, values()))
    if all(isinstance(each, dict) for each in first):
        return Table(source.name, lambda: (as_record(each) for page in lists() for each in page))
    return table_from_rows(source.name, lists, wanted=wanted, separator=None)


def _top_level(source: Source) -> Iterator[Any]:
    """The values in a file, one after another, with each array's elements in its place."""
    with source.text() as text:
        stream = JsonStream(text, source.name)
        while opener := stream.peek():
            for _ in stream.elements() if opener == "[" else [None]:
                yield stream.value()
            stream.take(",")


def _leaves(source: Source) -> Iterator[tuple[Path, bool, int, Any]]:
    """What lies under the top objects: its keys, whether it is a list's item, its size, itself."""

    def walk(path: Path) -> Iterator[tuple[Path, bool, int, Any]]:
        if len(path) > MAX_NESTING:
            raise stream.error(TOO_DEEP)
        opener = stream.peek()
        if opener == "{":
            for key in stream.object_keys():
                yield from walk((*path, key))
        else:
            for _ in stream.elements() if opener == "[" else [None]:
                start, value = stream.position, stream.value()
                yield path, opener == "[", stream.position - start, value

    with source.text() as text:
        stream = JsonStream(text, source.name)
        while stream.peek():
            yield from walk(())
            stream.take(",")


def _object_table(source: Source, wanted: Sequence[str]) -> Table:
    """A file of objects: records themselves, wrappers round lists of them, or columns."""
    sizes: Counter[Path] = Counter()
    keys: dict[Path, set[str]] = {}  # for each list of objects, the text keys of its items
    own: set[str] = set()
    keyed = 0
    for path, listed, size, value in _leaves(source):
        if listed:
            sizes[path] += size
            if isinstance(value, dict) and not keys.get(path):
                keys[path] = text_keys(value, wanted)
        elif len(path) == 1 and path != ("message",):  # an API's wrapper has a "message" too
            own |= text_keys({path[0]: value}, wanted)
        elif len(path) > 1:
            keyed += bool(text_keys({path[-1]: value}, wanted))

    lists = [path for path in keys if list_wins(own, ".".join(path), keys[path])]
    if not lists and not own and (keyed > 1 or (not keys and len(sizes) != 1)):
        table = _loaded_table(source, wanted)
        if table:
            return table
    if not lists and (own or not sizes):
        return Table(source.name, lambda: map(as_record, _top_level(source)))

    main = max(lists or keys or sizes, key=sizes.__getitem__)
    # Reviews that are grouped, by product say, lie in several lists with the same keys.
    chosen = {main} | {path for path in lists if keys[path] & keys[main]}

    def values() -> Iterator[Any]:
        for path, listed, _, value in _leaves(source):
            if listed and path in chosen:
                grouped = len(chosen) > 1
                yield {"group": ".".join(path)} | as_record(value).values if grouped else value

    table = _list_table(source, values, wanted)
    table.notes.append(f"Read the records under {_listed([p for p in sizes if p in chosen])}.")
    if others := [path for path in keys if path not in chosen]:
        table.notes.append(f"Did not read the lists under {_listed(others)}.")
    return table


def _listed(paths: Sequence[Path]) -> str:
    shown = ", ".join(repr(".".join(path)) for path in paths[:5])
    return shown + (f" and {len(paths) - 5:,} more" if len(paths) > 5 else "")


def _loaded_table(source: Source, wanted: Sequence[str]) -> Table | None:
    """The shapes that pandas writes, and records keyed by their ids. These cannot stream."""
    document = _load(source)
    while len(document) == 1 and isinstance(inner := next(iter(document.values())), dict):
        if not inner or not all(isinstance(part, dict) for part in inner.values()):
            break
        document = inner
    parts = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _list_table(source, lambda: [document["columns"], *document["data"]], wanted)
    if not parts:
        return None
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        records = [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    elif all(map(str.isdigit, document)) and not any(isinstance(p, dict | list) for p in parts):
        records = [{"key": key, "text": text} for key, text in document.items()]
    elif not all(isinstance(part, dict) for part in parts):
        return None
    elif all(key.isdigit() for part in parts for key in part) or (
        any(map(names_a_review, document)) and not text_keys(parts[0], wanted)
    ):
        index = dict.fromkeys(key for part in parts for key in part)
        records = [{column: part.get(key) for column, part in document.items()} for key in index]
    else:
        records = [{"key": key} | part for key, part in document.items()]
    return Table(source.name, lambda: map(Record, records))


def _load(source: Source) -> dict[str, Any]:
    """A file's only object, or nothing. The limit on a record applies two levels down."""

    def read(depth: int) -> Any:
        opener = stream.peek() if depth < 2 else ""
        if opener == "{":
            return {key: read(depth + 1) for key in stream.object_keys()}
        return [stream.value() for _ in stream.elements()] if opener == "[" else stream.value()

    with source.text() as text:
        stream = JsonStream(text, source.name)
        document: dict[str, Any] = read(0)
        return {} if stream.peek() else document
