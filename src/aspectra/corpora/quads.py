"""Corpora of (term, category, polarity, expression): OATS, Phone-ASQP and MEMD-ABSA.

Their categories are respelt in SemEval's style, ENTITY#ATTRIBUTE.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from aspectra.corpora.checks import parse_polarity, reading
from aspectra.corpora.untokenise import untokenise
from aspectra.opinions import Example, Layer, Opinion, Span

_ALL_LAYERS = frozenset([Layer.TERMS, Layer.CATEGORIES, Layer.EXPRESSIONS])


def read_quad_lines(name: str, lines: Iterable[str]) -> Iterator[Example]:
    """Lines of `tokens####[[term, category, polarity, expression], ...]`, with no offsets."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            with reading(name, f"line {number}"):
                example = _quad_line(line.strip())
            yield example


def memd_example(record: dict[str, Any]) -> Example:
    """A MEMD record, whose offsets count tokens and are -1 for what is only implied."""
    text, offsets = untokenise(record["raw_words"].split())

    def span(part: dict[str, Any]) -> Span | None:
        if part["from"] < 0:
            return None
        return Span.of(text, offsets[part["from"]][0], offsets[part["to"] - 1][1])

    opinions = tuple(
        Opinion(
            aspect=span(quad["aspect"]),
            category=_category(quad["category"]),
            polarity=polarity,
            expression=span(quad["opinion"]),
        )
        for quad in record["quadruples"]
        if (polarity := parse_polarity(quad["sentiment"]))
    )
    return Example(text, opinions, _ALL_LAYERS)


def _quad_line(line: str) -> Example:
    sentence, _, quads = line.rpartition("####")
    tokens = sentence.split()
    text, offsets = untokenise(tokens)
    layers = set(_ALL_LAYERS)

    def span(phrase: str, layer: Layer, near: str = "") -> Span | None:
        if phrase == "NULL":
            return None
        anchor = _find_tokens(tokens, near.split()) or range(0)
        if found := _find_tokens(tokens, phrase.split(), anchor.start):
            return Span.of(text, offsets[found[0]][0], offsets[found[-1]][1])
        layers.discard(layer)  # the sentence has one that we cannot place
        return None

    opinions = tuple(
        Opinion(
            aspect=span(term, Layer.TERMS),
            category=_category(category),
            polarity=polarity,
            expression=span(expression, Layer.EXPRESSIONS, near=term),
        )
        for term, category, spelling, expression in ast.literal_eval(quads)
        if (polarity := parse_polarity(spelling))
    )
    return Example(text, opinions, frozenset(layers))


def _find_tokens(tokens: Sequence[str], phrase: Sequence[str], near: int = 0) -> range | None:
    """The nearest exact match, or else one whose last word was cut short, as some of OATS's are."""
    wanted = " ".join(phrase).lower()
    places = [range(i, i + len(phrase)) for i in range(len(tokens) - len(phrase) + 1) if phrase]
    places.sort(key=lambda place: abs(place.start - near))
    spelt = [(" ".join(tokens[p.start : p.stop]).lower(), p) for p in places]
    exact = (place for words, place in spelt if words == wanted)
    cut_short = (place for words, place in spelt if words.startswith(wanted))
    return next(exact, None) or next(cut_short, None)


def _category(name: str) -> str:
    if "#" not in name:
        name = name.replace(" ", "#", 1)
    return re.sub("[ &]", "_", name).upper()
