"""Line formats: the three-line `$T$` examples, PyABSA's tagged words, and Hier-GCN's TSV."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from aspectra.corpora.checks import parse_polarity, reading
from aspectra.errors import InputError
from aspectra.opinions import Example, Layer, Opinion, Polarity, Span

PLACEHOLDER = "$T$"
TAGGED_WORD = re.compile(r"\s*(\S+) (O|B-ASP|I-ASP) (\S+)\s*")
_NO_POLARITY = ("-100", "-999")


def read_three_line(name: str, lines: Iterable[str]) -> Iterator[Example]:
    """A sentence with `$T$` for the term, then the term, then its polarity."""
    filled = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    examples = []
    for i in range(0, len(filled) - 2, 3):
        (number, template), (_, term), (_, polarity) = filled[i : i + 3]
        with reading(name, f"lines {number} to {filled[i + 2][0]}"):
            examples.append(_three_line_example(template, term, polarity))
    if len(filled) % 3:
        raise InputError(f"{name}, line {filled[-1][0]}: the last example lacks some of its lines.")
    return _merged(examples)


def read_tagged_words(name: str, lines: Iterable[str]) -> Iterator[Example]:
    """PyABSA's ATEPC format: a word, its tag and its polarity on each line of a block.

    A sentence has a block for each of its terms, and in it only that term has a polarity.
    """
    blocks = groupby(enumerate(lines, 1), key=lambda line: bool(line[1].strip()))
    return _merged(_tagged_example(name, list(block)) for filled, block in blocks if filled)


def _merged(examples: Iterable[Example]) -> Iterator[Example]:
    """Neighbours that mark different terms of one sentence become one example, so that each does
    not teach the tagger that the others' terms are none."""
    for text, neighbours in groupby(examples, key=lambda example: example.text):
        group = list(neighbours)
        opinions = tuple(opinion for example in group for opinion in example.opinions)
        rated = {opinion.aspect for opinion in opinions}
        if len(rated) < len(opinions):
            yield from group
        else:
            unrated = {span: None for each in group for span in each.unrated if span not in rated}
            yield Example(text, opinions, group[0].layers, tuple(unrated))


def read_hier_gcn_tsv(name: str, lines: Iterable[str]) -> Iterator[Example]:
    """The text, then a field CATEGORY#p for each pair, with p one of -1, 0 and 1. No quoting."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            text, *fields = line.rstrip("\r\n").split("\t")
            with reading(name, f"line {number}"):
                pairs = [_pair(field.strip()) for field in fields if field.strip()]
            yield Example(text, tuple(filter(None, pairs)), frozenset([Layer.CATEGORIES]))


def _three_line_example(template: str, term: str, spelling: str) -> Example:
    first, *others = template.split(PLACEHOLDER)
    if not others:
        raise ValueError(f"the sentence has no {PLACEHOLDER}")
    text, spans = first, []
    for other in others:
        spans.append(Span(term, len(text), len(text) + len(term)))
        text += term + other
    # The label is one judgement however often the term occurs, so it is scored once.
    polarity = parse_polarity(spelling)
    opinions = (Opinion(aspect=spans[0], polarity=polarity),) if polarity else ()
    return Example(text, opinions, frozenset([Layer.TERMS]), tuple(spans[len(opinions) :]))


def _tagged_example(name: str, block: Sequence[tuple[int, str]]) -> Example:
    text, before = "", "O"
    terms: list[tuple[int, int, Polarity | None]] = []
    for number, line in block:
        with reading(name, f"line {number}"):
            if not (parts := TAGGED_WORD.fullmatch(line)):
                raise ValueError("it is not a word, then O, B-ASP or I-ASP, then a polarity")
            word, tag, spelling = parts.groups()
            text += f" {word}" if text else word
            if tag == "I-ASP" and before != "O":
                terms[-1] = (terms[-1][0], len(text), terms[-1][2])
            elif tag != "O":
                polarity = None if spelling in _NO_POLARITY else parse_polarity(spelling)
                terms.append((len(text) - len(word), len(text), polarity))
            before = tag
    spans = {Span.of(text, start, end): polarity for start, end, polarity in terms}
    opinions = tuple(Opinion(aspect=span, polarity=p) for span, p in spans.items() if p)
    unrated = tuple(span for span in spans if spans[span] is None)
    return Example(text, opinions, frozenset([Layer.TERMS]), unrated)


def _pair(field: str) -> Opinion | None:
    category, _, spelling = field.rpartition("#")
    if not category:
        raise ValueError(f"{field!r} is not CATEGORY#POLARITY")
    polarity = parse_polarity(spelling)
    return Opinion(category=category, polarity=polarity) if polarity else None
