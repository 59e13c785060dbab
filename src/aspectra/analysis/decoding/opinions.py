"""Decide what a text's readings say: a pure function of probabilities and settings."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from aspectra.analysis.decoding.by_expressions import ExpressionDecoder
from aspectra.analysis.decoding.by_terms import TermDecoder
from aspectra.analysis.decoding.claims import Claim, Decoded
from aspectra.analysis.decoding.topics import Topics
from aspectra.analysis.readings import Offsets
from aspectra.model.model import Model, Scheme
from aspectra.opinions import POLARITIES, Opinion, Span


def make_decoder(model: Model, scheme: Scheme | None) -> TermDecoder | ExpressionDecoder:
    manifest = model.manifest
    if manifest.opinions is None:
        return TermDecoder(scheme.info if scheme else None, manifest.decoding)
    topics = None
    if manifest.topics and model.topics is not None:
        topics = Topics(manifest.topics, model.topics, manifest.opinions)
    return ExpressionDecoder(scheme, manifest.decoding, manifest.opinions, topics)


def claims_of(
    passages: Sequence[Decoded], named: Sequence[Offsets] | None
) -> Iterator[tuple[Claim, Span]]:
    """A text's claims in the order of its opinions, each with its sentence."""
    if named is not None:
        found = {c.subject[0]: (c, r.passage.sentence) for r, claims in passages for c in claims}
        yield from (found[span] for span in named)
        return
    for _, windows in groupby(passages, key=lambda each: each.reading.passage.sentence_start):
        # The windows of a long sentence must not repeat an opinion that has no place in it.
        implied: dict[object, tuple[Claim, Span]] = {}
        for reading, claims in windows:
            for claim in claims:
                key = (claim.subject, claim.best)
                if claim.term or (claim.vectors and claim.expression):
                    yield claim, reading.passage.sentence
                elif key not in implied or implied[key][0].presence < claim.presence:
                    implied[key] = (claim, reading.passage.sentence)
        yield from implied.values()


def opinion_of(text: str, scheme: Scheme | None, claim: Claim, sentence: Span) -> Opinion:
    term, category = claim.term, claim.category
    return Opinion(
        aspect=Span.of(text, term.start, term.end) if term else None,
        category=scheme.info.categories[category.index].name if scheme and category else None,
        polarity=POLARITIES[claim.best],
        confidence=claim.confidence,
        sentence=sentence,
        expression=Span.of(text, *claim.expression) if claim.expression else None,
        entity=term.entity if term else None,
        explanation=claim.explanation,
        topic=claim.topic,
        request=claim.request,
    )
