"""Read a codebook from a file, and write one that keeps what people have added to it."""

import json
import os
import tomllib
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit import TOMLDocument
from tomlkit.items import Array, Table

from aspectra.codebook.codebook import Codebook
from aspectra.errors import InputError
from aspectra.system.paths import StrPath, check_path
from aspectra.tables.source import open_source

_LINE = 80


def read_codebook(given: StrPath | Mapping[str, Any] | Codebook) -> Codebook:
    """The codebook in a TOML or JSON file, or in a mapping with the same keys."""
    if isinstance(given, Codebook):
        return given
    if isinstance(given, Mapping):
        return Codebook.from_mapping(given)
    check_path(given)
    if not os.path.exists(os.path.expanduser(given)):
        raise InputError(f"There is no codebook {given}. Give its file, which has format = 1.")
    with open_source(given) as source, source.text() as stream:
        return parse_codebook(stream.read(), source.name, is_json=source.suffix == ".json")


def parse_codebook(text: str, name: str = "the codebook", *, is_json: bool = False) -> Codebook:
    """The codebook that a TOML `text` holds. An error calls it `name`."""
    try:
        content = json.loads(text) if is_json else tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {name}: {error}") from None
    return Codebook.from_mapping(content if isinstance(content, dict) else {}, name)


def to_toml(codebook: Codebook, *, over: str = "", remarks: Mapping[str, str] | None = None) -> str:
    """A codebook as the text of a file.

    `over` is an earlier text, whose comments and layout stay wherever nothing has changed.
    `remarks` gives categories a comment beside their headings.
    """
    document = tomlkit.parse(over.removeprefix("\ufeff"))
    _update(document, [], codebook.to_dict())
    for name, remark in (remarks or {}).items():
        document.item("categories")[name].comment(remark)  # type: ignore[index]
    return tomlkit.dumps(document)


def _update(document: TOMLDocument, path: Sequence[str], wanted: Mapping[str, Any]) -> None:
    def table() -> Any:
        """Found anew each time: tomlkit's view of a table that is in several places goes stale."""
        return reduce(getitem, path, document)

    for key, value in wanted.items():
        old = table().get(key)
        if isinstance(value, dict) and isinstance(old, Mapping):
            _update(document, [*path, key], value)
        elif isinstance(value, list) and isinstance(old, Array):
            _update_list(old, value)
        elif old != value:
            table()[key] = _item(value) if isinstance(table(), Table | TOMLDocument) else value
    # An empty list or description that the analyst left to fill in says nothing, and may stay.
    for key, old in list(table().items()):
        if key not in wanted and (old or isinstance(old, Mapping)):
            del table()[key]


def _update_list(array: Array, wanted: Sequence[str]) -> None:
    """Item by item, since each may have a comment."""
    for position in reversed(range(len(array))):
        if array[position] not in wanted:
            del array[position]
    for position, value in enumerate(wanted):
        if array[position : position + 1] != [value]:
            array.insert(position, value)
    del array[len(wanted) :]


def _item(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.table(bool(value) and all(isinstance(v, dict) for v in value.values()))
        for key, each in value.items():
            table[key] = _item(each)
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(value)
        return array.multiline(len(str(value)) > _LINE)
    return value
