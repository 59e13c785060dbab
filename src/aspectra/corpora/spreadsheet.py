"""Labels as a flat table with a row for each opinion, such as Aspectra's own CSV or XLSX."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from aspectra.corpora.checks import Faults, parse_flag
from aspectra.corpora.json_labels import build_example, layers_in, parse_opinion
from aspectra.errors import InputError
from aspectra.opinions import FOREIGN_WARNING, Example, Opinion, Span
from aspectra.tables.columns.vocabulary import fold
from aspectra.tables.formats.csv_formulas import later_column
from aspectra.tables.table import as_text
from aspectra.text.words import find_phrase

_OURS = "row text_column warnings error sentence_start sentence_end expression_start expression_end"
# Each part of a label, and the names that its column may have, in order of preference.
_COLUMNS = {
    "text": ("text", "review", "review_text", "sentence", "comment", "feedback"),
    "polarity": ("polarity", "sentiment", "label"),
    "aspect": ("aspect", "term", "aspect_term", "target", "span"),
    "category": ("category", "aspect_category", "topic"),
    "expression": ("expression", "opinion_term"),
    "aspect_start": ("aspect_start", "start", "from"),
    "aspect_end": ("aspect_end", "end", "to"),
    "ordinal": ("ordinal",),
    **{name: (name,) for name in _OURS.split()},
}


def read_spreadsheet(name: str, rows: Sequence[tuple[int, Mapping[str, Any]]]) -> Iterator[Example]:
    """Rows with the same text are one example, however the table is sorted."""
    present = {fold(key).replace(" ", "_"): key for _, values in rows for key in values}
    columns = {
        part: next((present[each] for each in options if each in present), None)
        for part, options in _COLUMNS.items()
    }
    columns |= _topic_and_request(present, columns["category"], rows)
    if not (columns["aspect_start"] and columns["aspect_end"]):  # "from" alone is a sender
        columns["aspect_start"] = columns["aspect_end"] = None
    if not (columns["text"] and columns["polarity"] and (columns["aspect"] or columns["category"])):
        raise InputError(
            f"{name} is not a labelled file: it needs the columns text and polarity, and aspect or "
            f"category. It has: {', '.join(list(present.values())[:20])}. "
            "The other formats are in docs/training.md."
        )
    cells = [
        {part: as_text(values.get(key)) if key else "" for part, key in columns.items()}
        for _, values in rows
    ]
    for earlier, cell in pairwise(cells):  # our tables give a very long text only once
        if cell["row"] and cell["row"] == earlier["row"] and cell["polarity"] and not cell["text"]:
            cell["text"] = earlier["text"]
    _check_numbers(name, cells)
    categories = _settle_spellings(cells)

    faults = Faults(name)
    labels: dict[str, dict[Opinion | Span | None, None]] = {}  # each label once, in order
    for (number, _), cell in zip(rows, cells, strict=True):
        # A text that was never analysed is not one without opinions.
        if (cell["error"] or FOREIGN_WARNING in cell["warnings"]) and not cell["polarity"]:
            continue
        text = cell["text"]
        listed = labels.setdefault(text, {})
        if any(cell[part].strip() for part in ("aspect", "category", "polarity")):
            with faults.at(f"record {number} ({textwrap.shorten(text[:200], 40)!r})"):
                if not text.strip():
                    raise ValueError("the label has no text")
                parts = re.split(r"\s*[,;|]\s*", cell["category"].casefold())
                if len(parts) > 1 and categories.issuperset(parts):
                    raise ValueError(f"{cell['category']!r} is several categories; give each a row")
                _place_by_ordinal(cell)
                label = parse_opinion(text, _label(cell), corrected=bool(columns["text_column"]))
                if isinstance(label, Opinion) and label.aspect and not cell["aspect_start"].strip():
                    label = _at_free_occurrence(text, label, listed)
                listed[label] = None
    faults.check()
    opinions = [x for each in labels.values() for x in each if isinstance(x, Opinion)]
    layers = layers_in(opinions, flagged=bool(columns["request"]))
    return (build_example(text, [*listed], layers) for text, listed in labels.items())


def _topic_and_request(
    present: Mapping[str, str], category: str | None, rows: Sequence[tuple[int, Mapping[str, Any]]]
) -> dict[str, str | None]:
    """The columns of these two, whose names people also use for other things."""
    names = list(present.values())
    if "text_column" in names:
        return {part: later_column(names, part) for part in ("topic", "request")}
    topic, request = present.get("topic"), present.get("request")
    if request and any(parse_flag(values.get(request)) is None for _, values in rows):
        request = None
    return {"topic": None if topic == category else topic, "request": request}


def _settle_spellings(cells: Sequence[dict[str, str]]) -> set[str]:
    """Give each text and category its first spelling. Returns the categories, case-folded."""
    texts: dict[str, str] = {}
    categories = dict.fromkeys(("", "none", "null", "n/a", "-"), "")
    for cell in cells:
        cell["text"] = texts.setdefault(cell["text"].rstrip(), cell["text"])
        typed = cell["category"].strip()
        cell["category"] = categories.setdefault(typed.casefold(), typed)
    return {key for key in categories if categories[key]}


def _place_by_ordinal(cell: dict[str, str]) -> None:
    """SetFit's `ordinal` counts, from 0, the exact occurrences, even those inside other words."""
    words, ordinal = cell["aspect"].strip(), cell["ordinal"].strip().removesuffix(".0")
    if words and ordinal and not cell["aspect_start"].strip():
        found = [match.span() for match in re.finditer(re.escape(words), cell["text"])]
        if not ordinal.isdecimal() or int(ordinal) >= len(found):
            raise ValueError(
                f"the text has no {words!r} with the ordinal {ordinal}; the first is 0"
            )
        cell["aspect_start"], cell["aspect_end"] = map(str, found[int(ordinal)])


def _at_free_occurrence(text: str, label: Opinion, earlier: Iterable[object]) -> Opinion:
    """A word that is labelled again, with another polarity, means its next occurrence."""
    taken = {
        each.aspect
        for each in earlier
        if isinstance(each, Opinion)
        and each.category == label.category
        and each.polarity != label.polarity
    }
    found = (
        Span.of(text, *at) for at in find_phrase(text, label.aspect.text if label.aspect else "")
    )
    return replace(label, aspect=next((span for span in found if span not in taken), label.aspect))


def _check_numbers(name: str, cells: Sequence[Mapping[str, str]]) -> None:
    if {cell["polarity"].strip().removesuffix(".0") for cell in cells} - {""} == {"0", "1"}:
        raise InputError(
            f"{name} has only the polarities 0 and 1, so 0 could mean negative or neutral. "
            "Write -1 for negative, or use the words."
        )


def _label(cell: Mapping[str, str]) -> dict[str, Any]:
    def span(part: str, words: str | None) -> dict[str, Any] | None:
        start, end = (
            cell[f"{part}_{side}"].strip().removesuffix(".0") for side in ("start", "end")
        )
        if words in ("", "NULL") or not (words or start):
            return None
        if start and not (start.isdecimal() and end.isdecimal()):
            raise ValueError(f"the offsets {start!r} and {end!r} are not two whole numbers")
        return {"text": words, "start": start or None, "end": end}

    return {
        "aspect": span("aspect", cell["aspect"].strip()),
        "category": cell["category"],
        "polarity": cell["polarity"],
        "expression": span("expression", cell["expression"].strip()),
        "sentence": span("sentence", None),
        "topic": cell["topic"],
        "request": cell["request"],
    }
