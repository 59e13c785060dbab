"""Results as a table: a row for each opinion, with the record's own columns beside it."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from aspectra.opinions import Opinion, Span
from aspectra.result import Result
from aspectra.tables.formats.csv_formulas import LATER_PREFIX
from aspectra.tables.profile import ColumnProfile, TableProfile

_HALF_CHARACTERS = re.compile("[\ud800-\udfff]")
_LONGEST_REPEATED = 32_767
_TYPED = (int, float, bool, datetime.date, datetime.datetime)


@dataclass(frozen=True)
class Column:
    """`field` is the user's name for a column of theirs. `numeric_text`: "5" there means 5."""

    name: str
    kind: type = str
    field: str | None = None
    numeric_text: bool = False


_OURS = (
    Column("text"),
    Column("aspect"),
    Column("category"),
    Column("polarity"),
    Column("confidence", float),
    Column("expression"),
    Column("sentence"),
    Column("entity"),
    Column("entity_id"),
    Column("aspect_start", int),
    Column("aspect_end", int),
    Column("expression_start", int),
    Column("expression_end", int),
    Column("sentence_start", int),
    Column("sentence_end", int),
    Column("text_column"),
    Column("warnings"),
    Column("error"),
)
_EXPLANATION = (Column("explanation"), Column("related_entities"), Column("mode"))
_ROW = Column("row", int)
# These came after the first release, when users' programs already relied on their own columns of
# such names. So in a clash it is ours that takes the prefix.
_LATER = (Column("topic"), Column("request", bool), Column("language"))
FIRST_NAMES = tuple(column.name for column in (_ROW, *_OURS, *_EXPLANATION))
LATER_NAMES = tuple(column.name for column in _LATER)


class Layout:
    """The columns of a table of results.

    Where names clash, `renamed` maps the user's to their replacements, and `displaced` ours.
    """

    def __init__(
        self, found: TableProfile, text_columns: Sequence[str], *, explained: bool = False
    ) -> None:
        self._explained = explained
        ours = (*_OURS, *_EXPLANATION) if explained else _OURS
        theirs = {n: p for n, p in found.columns.items() if not p.nested and n not in text_columns}
        reserved = {column.name for column in (_ROW, *ours)}
        # Spreadsheets and databases do not tell names apart by letter case.
        taken = reserved | {name.casefold() for name in theirs}
        self.renamed: dict[str, str] = {}
        for name in theirs:
            if name.casefold() in reserved:
                self.renamed[name] = _free_name(name, "input_", taken)
                taken.add(self.renamed[name].casefold())
        self._theirs = [
            Column(
                self.renamed.get(name, name),
                _kind(p),
                name,
                found.table.untyped and p.only_numbers,
            )
            for name, p in theirs.items()
        ]
        later = [replace(c, name=_free_name(c.name, LATER_PREFIX, taken)) for c in _LATER]
        self.displaced = {
            old.name: new.name for old, new in zip(_LATER, later, strict=True) if old != new
        }
        self.columns = [_ROW, *self._theirs, *ours, *later]

    def rows(self, result: Result) -> Iterator[list[Any]]:
        analysis = result.analysis
        start = [
            result.row,
            *(result.fields.get(c.field or "") for c in self._theirs),
            analysis.text,
        ]
        end = [result.column, " ".join(analysis.warnings) or None, result.error]
        opinions: Sequence[Opinion | None] = analysis.opinions
        for opinion in opinions or [None]:
            cells = _opinion_cells(opinion) if opinion else [None] * 14
            explanation = _explanation_cells(opinion) if self._explained else []
            later = [opinion and opinion.topic, opinion and opinion.request, analysis.language]
            yield [*start, *cells, *end, *explanation, *later]
            # A long text has many opinions, so repeating it would cost the square of its length.
            start = [
                None if isinstance(c, str) and len(c) > _LONGEST_REPEATED else c for c in start
            ]


def storable(text: str) -> str:
    """UTF-8 cannot hold half a surrogate pair. It is replaced one for one, so offsets hold."""
    return _HALF_CHARACTERS.sub("\ufffd", text)


def _free_name(name: str, prefix: str, taken: set[str]) -> str:
    while name.casefold() in taken:
        name = prefix + name
    return name


def _opinion_cells(opinion: Opinion) -> list[Any]:
    def offsets(span: Span | None) -> tuple[int | None, int | None]:
        return (span.start, span.end) if span else (None, None)

    return [
        opinion.aspect and opinion.aspect.text,
        opinion.category,
        opinion.polarity.value,
        opinion.confidence,
        opinion.expression and opinion.expression.text,
        opinion.sentence and opinion.sentence.text,
        opinion.entity and opinion.entity.label,
        opinion.entity and opinion.entity.id,
        *offsets(opinion.aspect),
        *offsets(opinion.expression),
        *offsets(opinion.sentence),
    ]


def _explanation_cells(opinion: Opinion | None) -> list[str | None]:
    if opinion is None or (found := opinion.explanation) is None:
        return [None] * len(_EXPLANATION)
    words, labels = [word.text for word in found.words], [each.label for each in found.entities]
    return ["; ".join(words) or None, "; ".join(labels) or None, found.mode.value]


def _kind(profile: ColumnProfile) -> type:
    if profile.types == {int, float} and profile.longest[0] <= 15:
        return float
    only = next(iter(profile.types)) if len(profile.types) == 1 else str
    return only if only in _TYPED else str
