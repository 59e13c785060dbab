"""SPSS's .sav and .zsav, read in batches. Needs the `spss` extra."""

import shutil
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from aspectra.errors import InputError, require_extra
from aspectra.tables.source import Source
from aspectra.tables.table import Record, Table

_BATCH_CELLS = 1_000_000
# Surveys code "don't know" and "refused" from here up, apart from the scale.
_SPECIAL_CODES = 77


def is_spss(source: Source) -> bool:
    return source.head(4) in (b"$FL2", b"$FL3")


def spss_table(source: Source) -> Table:
    """A variable's label is its caption, and a coded value is given as its label."""
    require_extra("spss", "Reading an SPSS file", "pyreadstat")
    import pyreadstat

    path = source.scratch / "unpacked.sav"  # the library takes a path
    with source.binary() as stream, path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)

    def batch(**options: Any) -> Any:
        try:
            return pyreadstat.read_sav(str(path), output_format="dict", **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
            raise InputError(
                f"{source.name} cannot be read as an SPSS file ({error}). Save it again, or as CSV."
            ) from None

    _, about = batch(metadataonly=True)
    names = about.column_names
    labels = {name: _labels(about.variable_value_labels.get(name, {})) for name in names}
    size = max(_BATCH_CELLS // max(len(names), 1), 1)

    def read() -> Iterator[Record]:
        for start in count(0, size):
            columns, _ = batch(row_offset=start, row_limit=size)
            rows = list(zip(*(columns[name] for name in names), strict=True))
            for row in rows:
                yield Record({n: _cell(v, labels[n]) for n, v in zip(names, row, strict=True)})
            if len(rows) < size or start + size == about.number_rows:
                return

    captions = {name: label for name, label in about.column_names_to_labels.items() if label}
    return Table(source.name, read, names, captions)


def _labels(given: Mapping[Any, str]) -> Mapping[Any, str]:
    """A scale with only some of its points labelled keeps its numbers: "10 - Very likely"."""
    scale = [code for code in given if isinstance(code, float) and 0 <= code < _SPECIAL_CODES]
    if scale and max(scale) - min(scale) >= len(scale):
        return {**given, **{code: f"{code:g} - {given[code]}" for code in scale}}
    return given


def _cell(value: Any, labels: Mapping[Any, str]) -> Any:
    whole = isinstance(value, float) and value.is_integer()
    return labels.get(value, int(value) if whole else value)
