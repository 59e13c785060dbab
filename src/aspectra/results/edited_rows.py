"""Make sense of a row of our own table, as people and spreadsheets leave it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from aspectra.corpora.checks import first_occurrence, parse_flag, parse_polarity
from aspectra.model.manifest import SchemeInfo
from aspectra.model.packaged_schemes import packaged_schemes
from aspectra.model.schemes import CUSTOM
from aspectra.opinions import OVERALL, Entity, Opinion, Polarity, Span
from aspectra.results.table_columns import FIRST_NAMES, LATER_NAMES
from aspectra.tables.formats.csv_formulas import later_column
from aspectra.tables.table import as_text
from aspectra.text.markup import clean
from aspectra.text.sentences import split_sentences

_SAID = ("aspect", "expression", "category", "topic")
_NO_NAME = ("", "-", "none", "null", "n/a")
# A table is under a built-in scheme if that has most of its opinions, and it a third of the names.
_SCHEME_SHARE, _NAMES_SHARE = 0.7, 1 / 3


class Row(NamedTuple):
    """`cells` are our columns, every one of them, as text. `fields` are the user's."""

    line: int
    cells: dict[str, str]
    fields: dict[str, Any]


class Header:
    """Which of a table's columns are ours. Any but text, polarity and category may be gone."""

    def __init__(self, columns: Sequence[str]) -> None:
        folded = [column.strip().casefold() for column in columns]
        by_fold = dict(zip(folded, columns, strict=True))
        later = {name: later_column(folded, name) or "" for name in LATER_NAMES}
        wanted = {name: name for name in FIRST_NAMES} | later
        self._ours = {name: by_fold.get(column, "") for name, column in wanted.items()}
        if not self._ours["related_entities"]:  # without explanations, these are the user's
            self._ours |= {"explanation": "", "mode": ""}
        self._theirs = {
            column: column.removeprefix("input_")
            if by_fold.get(column.removeprefix("input_").casefold()) in self._ours.values()
            else column
            for column in columns
            if column not in self._ours.values()
        }
        self.is_ours = all(self._ours[name] for name in ("text", "polarity", "category"))

    def row(self, line: int, values: Mapping[str, Any]) -> Row:
        cells = {name: as_text(values.get(column)).strip() for name, column in self._ours.items()}
        cells["text"] = as_text(values.get(self._ours["text"]))
        return Row(line, cells, {name: values.get(c) for c, name in self._theirs.items()})


class Names:
    """One spelling for each category and topic, from the counts of what the table has.

    That is the one in `known`, or else the built-in scheme's, or else the commonest.
    """

    def __init__(
        self, categories: Counter[str], topics: Counter[str], known: Iterable[str]
    ) -> None:
        used = Counter[str]()
        for name, count in categories.items():
            used[_fold(name)] += 0 if _fold(name) in _NO_NAME else count
        scheme = _scheme_of(+used)
        self.scheme = scheme.name if scheme else CUSTOM if +used else None
        self._categories = (
            _commonest(categories)
            | dict.fromkeys(_NO_NAME)
            | (_spellings(scheme) if scheme else {})
            | {_fold(name): name for name in known}
        )
        self._topics = _commonest(topics) | dict.fromkeys(_NO_NAME) | {OVERALL: OVERALL}

    def category(self, typed: str | None) -> str | None:
        return self._categories[_fold(typed or "")]

    def topic(self, typed: str | None) -> str | None:
        return self._topics[_fold(typed or "")]


def opinion_in(cells: Mapping[str, str], text: str) -> Opinion | None:
    """The row's opinion about `text`, if it has one. A bad row gives a `ValueError`."""
    if not cells["polarity"]:
        if any(_fold(cells[name]) not in _NO_NAME for name in _SAID):
            raise ValueError("it has no polarity; write one, or delete the row")
        return None
    if not text.strip():
        raise ValueError("it has no text; copy in the review's text, or its number under 'row'")
    if (polarity := parse_polarity(cells["polarity"])) is None:
        raise ValueError(
            "an opinion has one polarity; give the praise and the complaint a row each"
        )
    if (request := parse_flag(cells["request"])) is None:
        raise ValueError(f"'request' is true or false, not {cells['request']!r}")
    aspect, expression, sentence = (_span(cells, n, text) for n in (*_SAID[:2], "sentence"))
    words = aspect or expression
    if not sentence or (words and not sentence.start <= words.start < sentence.end):
        sentence = _sentence_around(text, words)
    return Opinion(
        aspect=aspect,
        category=cells["category"],
        polarity=polarity,
        confidence=_confidence(cells["confidence"]),
        sentence=sentence,
        expression=expression,
        entity=Entity(cells["entity_id"], cells["entity"]) if cells["entity_id"] else None,
        topic=cells["topic"],
        # Whoever corrects a request to praise does not also clear its flag.
        request=request and polarity is Polarity.NEGATIVE,
    )


def whole_number(cell: str, column: str) -> int | None:
    digits = cell.removesuffix(".0")
    if digits and not (digits.isdecimal() and len(digits) < 16):
        raise ValueError(f"'{column}' is a whole number, not {cell[:40]!r}")
    return int(digits) if digits else None


def _span(cells: Mapping[str, str], name: str, text: str) -> Span | None:
    """The words count for more than the offsets, which nobody corrects."""
    if not (words := cells[name]):
        return None
    start, end = (whole_number(cells[c], c) or 0 for c in (f"{name}_start", f"{name}_end"))
    stated = Span.of(text, start, end) if start < end <= len(text) else None
    if stated and stated.text.strip() == words:
        return stated
    found = first_occurrence(text, words, nearest=start)
    if not found and name == "aspect":
        raise ValueError(f"the text does not contain the aspect {words!r}; write it under 'topic'")
    return found or stated  # Excel makes a date of "10/10"


def _sentence_around(text: str, words: Span | None) -> Span:
    cleaned = clean(text)
    sentences = (cleaned.to_original(*each) for each in split_sentences(cleaned.text))
    around = (each for each in sentences if words and each[0] <= words.start < each[1])
    return Span.of(text, *next(around, (0, len(text))))


def _confidence(cell: str) -> float:
    """Blank in a row that someone added, and they are sure."""
    try:
        value = float(cell.removesuffix("%").replace(",", ".") or 1)
    except ValueError:
        value = -1
    value /= 100 if cell.endswith("%") else 1
    if not 0 <= value <= 1:
        raise ValueError(f"a confidence is from 0 to 1, not {cell[:40]!r}")
    return value


def _fold(name: str) -> str:
    return " ".join(name.casefold().split())


def _commonest(counts: Counter[str]) -> dict[str, str | None]:
    """Where two are as common, lower case wins: it is people who type capitals."""
    return {_fold(name): name for name in sorted(counts, key=lambda name: (counts[name], name))}


def _spellings(scheme: SchemeInfo) -> dict[str, str]:
    """People also type the label that the report shows."""
    labels = {_fold(category.label): category.name for category in scheme.categories}
    return labels | {_fold(name): name for name in scheme.names}


def _scheme_of(used: Counter[str]) -> SchemeInfo | None:
    def fit(scheme: SchemeInfo) -> tuple[int, float]:
        shared = used.keys() & _spellings(scheme)
        return sum(used[name] for name in shared), len(shared) / len(scheme.names)

    best = max(packaged_schemes().values(), key=fit)
    opinions, names = fit(best)
    coded = any("#" in name for name in used)  # nobody else's names look like SemEval's
    fits = opinions >= _SCHEME_SHARE * used.total() and (coded or names >= _NAMES_SHARE)
    return best if fits else None
