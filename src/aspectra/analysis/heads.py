"""Read one passage: one encoder pass, then each head on those states."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aspectra.analysis.model import Floats, Model, Scheme
from aspectra.analysis.terms import find_terms
from aspectra.opinions import Span
from aspectra.text.passages import Passage


@dataclass(frozen=True, slots=True)
class Term:
    """A term, with the probability that it is one, of each polarity, and of each category."""

    start: int
    end: int
    presence: float
    polarity: Floats
    match: Floats | None


@dataclass(frozen=True, slots=True)
class Detection:
    """A category above its scheme's threshold (equation 10 of Hier-GCN)."""

    index: int
    presence: float
    polarity: Floats


@dataclass(frozen=True, slots=True)
class Reading:
    sentence: Span
    sentence_start: int
    terms: list[Term]
    categories: list[Detection]


def read_passage(
    model: Model,
    scheme: Scheme | None,
    passage: Passage,
    named: Sequence[tuple[int, int]] | None = None,
) -> Reading:
    """Run the heads on the terms that the tagger finds, or on the `named` stretches."""
    states = model.encode(passage.ids)
    categories = _detect(model, scheme, states) if scheme else []
    if named is None:
        found = _tag(model, passage, states) if model.has("tagger") else []
    else:
        found = [(start, end, 1.0) for start, end in named]
    if not found:
        return Reading(passage.sentence, passage.sentence_start, [], categories)

    spans = np.zeros((len(found), len(passage.ids)), dtype=np.float32)
    for row, (start, end, _) in zip(spans, found, strict=True):
        row[passage.tokens_of(passage.words_in(start, end))] = 1
    polarities = softmax(model.runner.run("polarity", states=states, spans=spans)[0])
    matches = None
    if scheme and categories and model.has("match"):
        logits = model.runner.run("match", states=states, spans=spans, queries=scheme.queries)
        matches = sigmoid(logits[0])
    terms = [
        Term(*term, polarities[i], None if matches is None else matches[i])
        for i, term in enumerate(found)
    ]
    return Reading(passage.sentence, passage.sentence_start, terms, categories)


def _tag(model: Model, passage: Passage, states: Floats) -> list[tuple[int, int, float]]:
    words = passage.words
    logits = model.runner.run("tagger", states=states)[0][0, [word.first for word in words]]
    terms = find_terms(softmax(logits).tolist(), words, model.manifest.decoding.term_threshold)
    return [term for term in terms if term[0] in passage.owned]


def _detect(model: Model, scheme: Scheme, states: Floats) -> list[Detection]:
    presence, polarity = model.runner.run(
        "categories", states=states, queries=scheme.queries, adjacency=scheme.adjacency
    )
    probabilities = sigmoid(presence[0])
    return [
        Detection(int(i), float(probabilities[i]), softmax(polarity[0, i]))
        for i in np.flatnonzero(probabilities > scheme.info.threshold)
    ]


def softmax(logits: Floats) -> Floats:
    weights: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = (1 + np.tanh(logits / 2)) / 2
    return probabilities
