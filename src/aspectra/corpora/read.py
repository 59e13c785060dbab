"""Read a labelled file of any known format. The content decides, not the file's name."""

import re
from collections.abc import Iterable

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


def read_labelled(file: StrPath) -> list[Example]:
    with open_source(file) as source:
        examples = list(_read(source))
    if not any(example.opinions for example in examples):
        raise InputError(f"{source.name} has no labels. The formats are in docs/training.md.")
    return examples


def _read(source: Source) -> Iterable[Example]:
    if not is_workbook(source) and not is_parquet(source):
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
    records = []
    for row, record in enumerate(open_table(source, wanted=["polarity"]).read(), 1):
        if record.error:
            raise InputError(f"{source.name}, record {row}: {record.error}")
        records.append((row, record.values))
    if any(_LABEL_LISTS & values.keys() for _, values in records):
        return read_records(source.name, records)
    return read_spreadsheet(source.name, records) if records else []
