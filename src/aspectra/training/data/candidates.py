"""The candidates that a sentence's labels teach the opinion head, right ones and wrong ones."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from aspectra.opinions import POLARITIES, Example, Layer, Opinion, Polarity, Span
from aspectra.text.passages import Passage
from aspectra.training.data.items import IGNORED, Candidate

_NONE = range(0)
_DETERMINERS = frozenset("a an my our the their this your".split())
_MOST_MENTIONS = 2


class Label(NamedTuple):
    """An opinion, with the rest of what a `Candidate` says of it."""

    opinion: Opinion
    topic: int
    kind: int
    categories: tuple[tuple[int, int, float], ...]


def tokens_of(passage: Passage, span: Span | None) -> range:
    return passage.tokens_at(span.start, span.end) if span else _NONE


def candidates_in(
    passage: Passage, example: Example, labels: Sequence[Label]
) -> Iterator[Candidate]:
    """Every expression with every term and with none, each term alone, and the bare sentence."""
    has_expressions = Layer.EXPRESSIONS in example.layers
    placed = [
        (
            tokens_of(passage, label.opinion.expression if has_expressions else None),
            tokens_of(passage, label.opinion.aspect),
            label,
        )
        for label in labels
    ]
    expressions = dict.fromkeys(said for said, _, _ in placed if said)
    terms = dict.fromkeys(term for _, term, _ in placed if term)
    if Layer.TOPICS in example.layers:
        terms |= dict.fromkeys(islice(_mentions(passage, [*terms, *expressions]), _MOST_MENTIONS))

    def candidate(said: range, term: range, link: int, label: Label | None = None) -> Candidate:
        own = passage.tokens
        spans = (said.start, said.stop, term.start, term.stop, own.start, own.stop)
        if label is None:
            return Candidate(spans, link)
        opinion, topic, kind, categories = label
        request = int(opinion.request) if Layer.REQUESTS in example.layers else IGNORED
        polarity = POLARITIES.index(opinion.polarity)
        return Candidate(spans, link, polarity, request, topic, kind, categories)

    for said in expressions:
        own = [(term, label) for each, term, label in placed if each == said]
        yield from (candidate(said, term, 1, label) for term, label in own)
        linked = [term for term, _ in own]
        yield from (candidate(said, term, 0) for term in terms if term not in linked)
        if _NONE not in linked:
            # The tagger may miss the term, so the expression must also stand alone.
            yield candidate(said, _NONE, 0, own[0][1] if len(own) == 1 else None)
    for term in terms:
        about = [(said, label) for said, each, label in placed if each == term]
        # A neutral term is a mere mention, unless it has an expression or a category.
        judged = any(
            said or label.opinion.category or label.opinion.polarity != Polarity.NEUTRAL
            for said, label in about
        )
        yield candidate(_NONE, term, int(judged), about[0][1] if len(about) == 1 else None)
    if len(labels) == 1 and labels[0].topic != IGNORED:
        yield candidate(_NONE, _NONE, IGNORED, labels[0]._replace(kind=IGNORED, categories=()))


def _mentions(passage: Passage, labelled: Sequence[range]) -> Iterator[range]:
    """Things that are named and not judged. Labels that list every opinion mark none of them, but
    the tagger will find some, and the head must have met their like."""
    for before, word in pairwise(passage.words):
        near = any(word.first <= each.stop and each.start <= word.stop for each in labelled)
        if before.text.lower() in _DETERMINERS and word.text.isalpha() and not near:
            yield range(word.first, word.stop)
