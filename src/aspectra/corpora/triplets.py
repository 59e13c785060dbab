"""Corpora of (term, expression, polarity) with token indices: DMASTE and the ASTE data sets."""

import ast
from collections.abc import Iterable, Iterator, Sequence

from aspectra.corpora.checks import parse_polarity, reading
from aspectra.corpora.untokenise import untokenise
from aspectra.opinions import Example, Layer, Opinion, Span

_LAYERS = frozenset([Layer.TERMS, Layer.EXPRESSIONS])


def read_triplet_lines(name: str, lines: Iterable[str]) -> Iterator[Example]:
    """Lines of `tokens####[([first, last], [first, last], 'POS'), ...]`. -1 is an implied term."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            with reading(name, f"line {number}"):
                example = _triplet_line(line.strip())
            yield example


def _triplet_line(line: str) -> Example:
    tokens, found, rest = line.rpartition("####[")
    if not found:
        raise ValueError("the text is not followed by #### and a list of labels")
    text, offsets = untokenise(tokens.split())

    def span(indices: Sequence[int]) -> Span | None:
        if indices[0] < 0:
            return None
        if not indices[0] <= indices[-1] < len(offsets):
            raise ValueError(f"the tokens {indices} are not in the text")
        return Span.of(text, offsets[indices[0]][0], offsets[indices[-1]][1])

    opinions = tuple(
        Opinion(aspect=span(term), polarity=polarity, expression=span(expression))
        for term, expression, spelling in ast.literal_eval("[" + rest.partition("####")[0])
        if (polarity := parse_polarity(spelling))
    )
    return Example(text, opinions, _LAYERS)
