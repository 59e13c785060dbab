"""Read a labelled file of any known format. The content decides, not the file's name."""

import re
from collections.abc import Iterable

from aspectra.corpora.fabsa import FABSA_COLUMNS, read_fabsa
from aspectra.corpora.json_labels import read_records
from aspectra.corpora.line_formats import (
    PLACEHOLDER,
    TAGGED_WORD,
    read_hier_gcn_tsv,
    read_tagged_words,
    read_three_line,
)
from aspectra.corpora.quads import read_quad_lines
from aspectra.corpora.semeval import read_semeval
from aspectra.corpora.spreadsheet import read_spreadsheet
from aspectra.corpora.triplets import read_triplet_lines
from aspectra.errors import InputError
from aspectra.opinions import Example
from aspectra.system.paths import StrPath
from aspectra.tables.formats.parquet import is_parquet
from aspectra.tables.formats.workbooks import is_workbook
from aspectra.tables.formats.xml import is_xml
from aspectra.tables.lines import read_lines
from aspectra.tables.open import open_table
from aspectra.tables.source import Source, open_source

_HIER_GCN_LINE = re.compile(r"\t[^\t]+#(?:-1|0|1)\s*$")
_LABEL_LISTS = frozenset(["opinions", "quadruples", "targets"])
_SPLITS = frozenset(["train", "dev", "test"])


def read_labelled(
    file: StrPath, *, split: str | None = None, strict: bool = False
) -> list[Example]:
    """The examples in a `file`, or those of one `split` if its records are in several.

    With `strict`, a file that does not name that split is an error, and is never read whole.
    """
    with open_source(file) as source:
        found = list(_read(source))
    if not any(example.opinions for _, example in found):
        raise InputError(f"{source.name} has no labels. The formats are in docs/training.md.")
    splits = {name for name, _ in found}
    if split is None or not (strict or (len(splits) > 1 and splits <= _SPLITS)):
        return [example for _, example in found]
    if split not in splits:
        named = ", ".join(sorted(filter(None, splits)))
        instead = f"only {named}" if named else "since its records name none"
        raise InputError(f"{source.name} has no '{split}' split, {instead}.")
    return [example for name, example in found if name == split]


def _read(source: Source) -> Iterable[tuple[str | None, Example]]:
    """Each example, after the split that the file puts it in."""
    if (examples := _read_text(source)) is None:
        records = []
        for row, record in enumerate(open_table(source, wanted=["polarity"]).read(), 1):
            if record.error:
                raise InputError(f"{source.name}, record {row}: {record.error}")
            records.append((row, record.values))
        if any(_LABEL_LISTS & values.keys() for _, values in records):
            return read_records(source.name, records)
        if records and FABSA_COLUMNS.issubset(records[0][1]):
            return read_fabsa(source.name, records)
        examples = read_spreadsheet(source.name, records) if records else []
    return ((None, example) for example in examples)


def _read_text(source: Source) -> Iterable[Example] | None:
    """The examples of a format that is not a table."""
    if is_workbook(source) or is_parquet(source):
        return None
    if is_xml(source):
        return read_semeval(source)
    head = re.split("[\r\n]+", source.text_head(1 << 16).strip())[:20]
    if any("####[(" in line for line in head):
        return read_triplet_lines(source.name, read_lines(source))
    if "####[" in head[0]:
        return read_quad_lines(source.name, read_lines(source))
    if any(map(_HIER_GCN_LINE.search, head)):
        return read_hier_gcn_tsv(source.name, read_lines(source))
    if TAGGED_WORD.fullmatch(head[0]):
        return read_tagged_words(source.name, read_lines(source))
    if PLACEHOLDER in head[0] and not head[0].startswith('{"'):
        return read_three_line(source.name, read_lines(source))
    return None
