"""Read a user's own categories, as pairs of a name and a description, or as a codebook."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping

from aspectra.codebook.codebook import Codebook, is_codebook
from aspectra.codebook.files import parse_codebook
from aspectra.errors import InputError
from aspectra.system.paths import StrPath
from aspectra.tables.columns.vocabulary import fold
from aspectra.tables.open import open_table
from aspectra.tables.source import Source, open_source
from aspectra.tables.table import as_text

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
FILE_ENDINGS = (".toml", ".json", ".txt", ".yaml", ".yml", *_TABLES)
_FORMAT_LINE = re.compile(r"^format *= *\d+\b", re.MULTILINE)
_NAME_COLUMNS = ("name", "category", "categories")


Pairs = list[tuple[str, str]]


def as_categories(categories: object, name: str = "the codebook") -> Pairs | Codebook:
    if isinstance(categories, Codebook):
        return categories
    if is_codebook(categories):
        return Codebook.from_mapping(categories, name)
    pairs = None
    if isinstance(categories, Mapping):
        pairs = list(categories.items())
    elif isinstance(categories, Iterable) and not isinstance(categories, str):
        pairs = [(name, "") for name in categories]
    if pairs is None or not all(isinstance(part, str) for pair in pairs for part in pair):
        raise InputError(
            "Categories are a list of names, a mapping of names to descriptions, or a codebook."
        )
    return pairs


def read_categories(file: StrPath) -> Pairs | Codebook:
    with open_source(file) as source:
        if source.suffix in _TABLES:
            return _from_table(source)
        with source.text() as stream:
            content = stream.read()
    try:
        if source.suffix == ".toml":
            return as_categories(tomllib.loads(content), source.name)
        if source.suffix == ".json":
            return as_categories(json.loads(content), source.name)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the categories in {source.name}: {error}") from None
    if _FORMAT_LINE.search(content):  # a codebook that came down a pipe, or was saved as .txt
        return parse_codebook(content, source.name)
    lines = [line.strip() for line in content.splitlines()]
    lines = [re.sub(r"^[-*] ", "", line) for line in lines if line and not line.startswith("# ")]
    return [(name.strip(), rest) for name, _, rest in (line.partition(":") for line in lines)]


def _from_table(source: Source) -> Pairs:
    table = open_table(source, wanted=(*_NAME_COLUMNS, "description"))
    columns = {fold(column): column for column in table.columns}
    name = next((columns[each] for each in _NAME_COLUMNS if each in columns), None)
    if name is None:
        raise InputError(
            f"{source.name} has no column called 'name'. Begin it with a row that says "
            "'name', and 'description' if it has them."
        )
    described = columns.get("description") or next((c for c in table.columns if c != name), "")
    return [
        (as_text(record.values.get(name)).strip(), as_text(record.values.get(described)).strip())
        for record in table.read()
    ]
