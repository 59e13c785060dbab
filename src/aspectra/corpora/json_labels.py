"""Labelled records: Aspectra's own results, corrected or not, and the corpora that come as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from aspectra.corpora.checks import Faults, checked_span, first_occurrence, parse_polarity
from aspectra.corpora.quads import memd_example
from aspectra.opinions import Example, Layer, Opinion, Span


def read_records(name: str, records: Sequence[tuple[int, Mapping[str, Any]]]) -> Iterator[Example]:
    """Examples from (row, record) pairs. A record may say which `layers` it labels."""
    examples, faults = [], Faults(name)
    for row, record in records:
        if record.get("error"):  # a text that was never analysed is not one without opinions
            continue
        with faults.at(f"record {row}"):
            if "quadruples" in record:
                examples.append((True, memd_example(dict(record))))
            elif "targets" in record:
                examples.append((True, _targets_example(record)))
            else:
                examples.append((record.get("layers") is not None, _own_example(record)))
    faults.check()
    layers = layers_in([o for _, example in examples for o in example.opinions])
    for stated, example in examples:
        yield example if stated else replace(example, layers=layers)


def layers_in(opinions: Sequence[Opinion]) -> frozenset[Layer]:
    """The layers that a file labels, judged by what any of its opinions has."""
    used = {
        Layer.TERMS: any(opinion.aspect for opinion in opinions),
        Layer.CATEGORIES: any(opinion.category for opinion in opinions),
        Layer.EXPRESSIONS: any(opinion.expression for opinion in opinions),
    }
    return frozenset(layer for layer in used if used[layer])


def parse_opinion(
    text: str, label: Mapping[str, Any], *, corrected: bool = False
) -> Opinion | Span | None:
    """An opinion; or, when its polarity is "conflict", only its term.

    Whoever has `corrected` our results changes the words and leaves the old offsets.
    """
    aspect = _span(text, label.get("aspect"), corrected)
    category = label.get("category")
    if category is not None and not isinstance(category, str):
        raise TypeError(f"a category is a name, not {category!r}")
    polarity = parse_polarity(label["polarity"])
    if polarity is None:
        return aspect
    category = (category or "").strip() or None
    if aspect is None and category is None:
        raise ValueError("an opinion needs an aspect or a category")
    return Opinion(
        aspect=aspect,
        category=category,
        polarity=polarity,
        sentence=_span(text, label.get("sentence"), corrected),
        expression=_span(text, label.get("expression"), corrected),
    )


def build_example(
    text: str, labels: Sequence[Opinion | Span | None], layers: frozenset[Layer]
) -> Example:
    return Example(
        text,
        tuple(label for label in labels if isinstance(label, Opinion)),
        layers,
        tuple(label for label in labels if isinstance(label, Span)),
    )


def _own_example(record: Mapping[str, Any]) -> Example:
    text, labels = record["text"], record["opinions"]
    if not isinstance(text, str):
        raise TypeError("'text' must be a string")
    if not isinstance(labels, list) or not all(isinstance(label, dict) for label in labels):
        raise TypeError("'opinions' must be a list of objects")
    layers = frozenset(map(Layer, record.get("layers") or ()))
    corrected = isinstance(record.get("source"), dict)
    parsed = [parse_opinion(text, label, corrected=corrected) for label in labels]
    return build_example(text, parsed, layers)


def _targets_example(record: Mapping[str, Any]) -> Example:
    """A record of TSA-MD."""
    text = record["text"]
    labels = [
        {
            "aspect": {"start": each["location"]["begin"], "end": each["location"]["end"]},
            "polarity": each["sentiment"],
        }
        for each in record["targets"]
    ]
    return build_example(text, [parse_opinion(text, x) for x in labels], frozenset([Layer.TERMS]))


def _span(text: str, value: Any, corrected: bool) -> Span | None:
    if not value:
        return None
    if isinstance(value, str):
        value = {"text": value}
    start, words = 0, value.get("text")
    if value.get("start") is not None:
        start, end = int(value["start"]), int(value["end"])
        if not corrected or words in (None, text[start:end]):
            return checked_span(text, words, start, end)
    if span := first_occurrence(text, value["text"], nearest=start):
        return span
    raise ValueError(f"the text does not contain {value['text']!r}")
