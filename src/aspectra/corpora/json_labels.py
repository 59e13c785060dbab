"""Labelled records: Aspectra's own results, corrected or not, and the corpora that come as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from aspectra.corpora.checks import (
    Faults,
    checked_span,
    first_occurrence,
    parse_flag,
    parse_polarity,
)
from aspectra.corpora.quads import memd_example
from aspectra.opinions import FOREIGN_WARNING, Example, Layer, Opinion, Polarity, Span


def read_records(
    name: str, records: Sequence[tuple[int, Mapping[str, Any]]]
) -> Iterator[tuple[str | None, Example]]:
    """(split, example) from each (row, record). A record may say which `layers` it labels."""
    examples, faults, flagged = [], Faults(name), False
    for row, record in records:
        unread = FOREIGN_WARNING in str(record.get("warnings")) and not record.get("opinions")
        if record.get("error") or unread:  # a text never analysed is not one without opinions
            continue
        with faults.at(f"record {row}"):
            if "quadruples" in record:
                stated, example = True, memd_example(dict(record))
            elif "targets" in record:
                stated, example = True, _targets_example(record)
            else:
                stated, example = record.get("layers") is not None, _own_example(record)
                flagged = flagged or any("request" in label for label in record["opinions"])
            examples.append((_name(record.get("split")), stated, example))
    faults.check()
    layers = layers_in([o for *_, example in examples for o in example.opinions], flagged=flagged)
    for split, stated, example in examples:
        yield split, example if stated else replace(example, layers=layers)


def layers_in(opinions: Sequence[Opinion], *, flagged: bool) -> frozenset[Layer]:
    """The layers that a file labels, judged by what any of its opinions has.

    A file is `flagged` if it has a place for `request`. Only a model without topics leaves that
    false whatever the text says.
    """
    topics = any(opinion.topic for opinion in opinions)
    used = {
        Layer.TERMS: any(opinion.aspect for opinion in opinions),
        Layer.CATEGORIES: any(opinion.category for opinion in opinions),
        Layer.EXPRESSIONS: any(opinion.expression for opinion in opinions),
        Layer.TOPICS: topics,
        Layer.REQUESTS: (flagged and topics) or any(opinion.request for opinion in opinions),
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
    expression = _span(text, label.get("expression"), corrected)
    if not (aspect or category or expression):
        raise ValueError("an opinion needs an aspect or a category, or an expression")
    request = parse_flag(label.get("request"))
    if request is None:
        raise ValueError(f"'request' is true or false, not {label['request']!r}")
    return Opinion(
        aspect=aspect,
        category=category,
        polarity=polarity,
        sentence=_span(text, label.get("sentence"), corrected),
        expression=expression,
        topic=_name(label.get("topic")),
        # Whoever corrects a request to praise does not also clear its flag.
        request=request and polarity is Polarity.NEGATIVE,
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
    return replace(build_example(text, parsed, layers), scheme=_name(record.get("scheme")))


def _name(value: object) -> str | None:
    return value.strip() or None if isinstance(value, str) else None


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
