"""Labels as a flat table with a row for each opinion, such as Aspectra's own CSV or XLSX."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any

from aspectra.corpora.records import read_records
from aspectra.errors import InputError
from aspectra.files.names import fold
from aspectra.files.table import as_text
from aspectra.opinions import Example

# Each part of a label, and the names that its column may have, in order of preference.
_COLUMNS = {
    "text": ("text", "review", "sentence"),
    "polarity": ("polarity", "sentiment", "label"),
    "aspect": ("aspect", "term", "aspect_term", "target"),
    "category": ("category", "aspect_category"),
    "aspect_start": ("aspect_start", "start", "from"),
    "aspect_end": ("aspect_end", "end", "to"),
    **{name: (name,) for name in ("row", "sentence_start", "sentence_end", "error")},
}


def read_spreadsheet(name: str, rows: Sequence[tuple[int, Mapping[str, Any]]]) -> Iterator[Example]:
    """Neighbouring rows with the same text are one example. A row with no label adds none."""
    present = {fold(key).replace(" ", "_"): key for _, values in rows for key in values}
    columns = {
        part: next((present[each] for each in options if each in present), None)
        for part, options in _COLUMNS.items()
    }
    if not (columns["text"] and columns["polarity"] and (columns["aspect"] or columns["category"])):
        raise InputError(
            f"{name} is not a labelled file: it needs the columns text and polarity, and aspect or "
            f"category. It has: {', '.join(list(present.values())[:20])}. "
            "The other formats are in docs/training.md."
        )
    cells = [
        {part: as_text(values.get(key)) if key else "" for part, key in columns.items()}
        | {"place": str(row)}
        for row, values in rows
    ]
    for earlier, cell in pairwise(cells):  # our tables give a very long text only once
        if cell["row"] and cell["row"] == earlier["row"] and cell["polarity"] and not cell["text"]:
            cell["text"] = earlier["text"]
    records = []
    for (_, text), group in groupby(cells, key=lambda cell: (cell["row"], cell["text"])):
        same = list(group)
        labels = [
            _label(cell)
            for cell in same
            if any(cell[part].strip() for part in ("aspect", "category", "polarity"))
        ]
        record = {"text": text, "opinions": labels, "error": same[0]["error"]}
        records.append((int(same[0]["place"]), record))
    return read_records(name, records)


def _label(cell: Mapping[str, str]) -> dict[str, Any]:
    def span(part: str, words: str | None) -> dict[str, Any]:
        start, end = (
            cell[f"{part}_{side}"].strip().removesuffix(".0") for side in ("start", "end")
        )
        return {"text": words, "start": start or None, "end": end}

    aspect = cell["aspect"].strip()
    return {
        "aspect": span("aspect", aspect) if aspect not in ("", "NULL") else None,
        "category": cell["category"],
        "polarity": cell["polarity"],
        "sentence": span("sentence", None) if cell["sentence_start"].strip() else None,
    }
