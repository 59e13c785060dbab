"""Read one passage: one encoder pass, then each head on those states."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from aspectra.analysis.manifest import Operating
from aspectra.analysis.model import Model, Scheme
from aspectra.analysis.terms import find_terms
from aspectra.graph.vectors import Floats
from aspectra.opinions import Entity, Explanation, Span
from aspectra.text.passages import Passage

# A term's offsets, and a category's index.
ClaimKey = tuple[tuple[int, int] | None, int | None]


@dataclass(frozen=True, slots=True)
class Term:
    """A term, with the probability that it is one, of each polarity, and of each category."""

    start: int
    end: int
    presence: float
    polarity: Floats
    match: Floats | None
    entity: Entity | None = None
    row: int | None = None


@dataclass(frozen=True, slots=True)
class Detection:
    """A category that the sentence has."""

    index: int
    presence: float
    polarity: Floats


@dataclass(frozen=True, slots=True)
class Reading:
    sentence: Span
    sentence_start: int
    terms: list[Term]
    categories: list[Detection]
    expressions: Mapping[ClaimKey, Span] = field(default_factory=dict)
    explanations: Mapping[ClaimKey, Explanation] = field(default_factory=dict)


def read_passage(
    model: Model,
    scheme: Scheme | None,
    passage: Passage,
    named: Sequence[tuple[int, int]] | None = None,
    states: Floats | None = None,
) -> Reading:
    """Run the heads on the terms that the tagger finds, or on the `named` stretches.

    `states` are the passage's, if it has been encoded already.
    """
    if model.manifest.pairs:
        terms = []
        for start, end in named or ():
            tokens = passage.tokens_of(passage.words_in(start, end))
            states = model.encode(model.segmenter.pair(passage.ids, tokens))
            terms += _read_terms(model, None, passage, states, [(start, end, 1.0)])
        return Reading(passage.sentence, passage.sentence_start, terms, [])

    states = model.encode(passage.ids) if states is None else states
    categories = _detect(model, scheme, passage, states) if scheme else []
    if named is None:
        found = _tag(model, passage, states) if model.has("tagger") else []
    else:
        found = [(start, end, 1.0) for start, end in named]
    terms = _read_terms(model, scheme if categories else None, passage, states, found)
    return Reading(passage.sentence, passage.sentence_start, terms, categories)


def _read_terms(
    model: Model,
    scheme: Scheme | None,
    passage: Passage,
    states: Floats,
    found: Sequence[tuple[int, int, float]],
) -> list[Term]:
    if not found:
        return []
    words = [passage.words_in(start, end) for start, end, _ in found]
    inputs = {"states": states, "spans": mark_spans(map(passage.tokens_of, words), states)}
    matches = None
    if scheme and model.has("match"):
        matches = sigmoid(model.runner.run("match", **inputs, queries=scheme.queries)[0])
    entities: list[Entity | None] = [None] * len(found)
    rows: list[int | None] = [None] * len(found)
    if table := model.entities:
        links = [table.link(passage, each) for each in words]
        if table.gate and any(links):
            probed = zip(model.runner.run("probe", **inputs)[0], links, strict=True)
            links = [link if link and table.gate.keeps(p, link) else None for p, link in probed]
        rows = [link.row if link else None for link in links]
        inputs["entities"] = table.vectors_of(rows)
        entities = [None if row is None else table.entity(row) for row in rows]
    polarities = softmax(model.runner.run("polarity", **inputs)[0])
    return [
        Term(*term, polarities[i], None if matches is None else matches[i], entities[i], rows[i])
        for i, term in enumerate(found)
    ]


def mark_spans(spans: Iterable[Sequence[int]], states: Floats) -> Floats:
    """(k, n), with ones at each span's tokens."""
    listed = list(spans)
    marks = np.zeros((len(listed), states.shape[1]), dtype=np.float32)
    for row, tokens in zip(marks, listed, strict=True):
        row[tokens] = 1
    return marks


def _tag(model: Model, passage: Passage, states: Floats) -> list[tuple[int, int, float]]:
    words = passage.words
    logits = model.runner.run("tagger", states=states)[0][0, [word.first for word in words]]
    terms = find_terms(softmax(logits).tolist(), words, model.manifest.decoding.term_threshold)
    return [term for term in terms if term[0] in passage.owned]


def _detect(model: Model, scheme: Scheme, passage: Passage, states: Floats) -> list[Detection]:
    presence, polarity = model.runner.run(
        "categories", states=states, queries=scheme.queries, adjacency=scheme.adjacency
    )
    probabilities = sigmoid(presence[0])

    def logits(index: int) -> Floats:
        if not model.has("judge"):
            return np.asarray(polarity[0, index])
        ids = model.segmenter.pair_with(passage.ids, scheme.info.categories[index].description)
        return np.asarray(model.runner.run("judge", ids=np.array([ids], dtype=np.int64))[0][0])

    return [
        Detection(i, float(probabilities[i]), softmax(logits(i)))
        for i in np.flatnonzero(detected(probabilities, scheme.info)).tolist()
    ]


def detected(probabilities: Floats, rule: Operating) -> NDArray[np.bool_]:
    """Equation 10 of Hier-GCN, and the scheme's rule for the sentence as a whole.

    Doubt about which of several like categories it is should not leave an opinion with none.
    """
    found = probabilities > rule.threshold
    if rule.any_threshold is not None:
        found[probabilities.argmax()] = True
        found &= 1 - np.prod(1 - probabilities) >= rule.any_threshold
    return found


def softmax(logits: Floats) -> Floats:
    weights: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = (1 + np.tanh(logits / 2)) / 2
    return probabilities
