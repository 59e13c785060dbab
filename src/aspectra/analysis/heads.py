"""Read one passage: one encoder pass, then each head on those states."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aspectra.analysis.decoding.terms import find_terms
from aspectra.arrays import Floats
from aspectra.model.manifest import Operating
from aspectra.model.model import Model, Scheme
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


class Scan(NamedTuple):
    """What follows from a passage's tokens alone: its states (1, n, d), the tags' probabilities
    (n, 3), and the categories' probabilities of presence (m,) and of each polarity (m, 3)."""

    states: Floats
    tags: Floats | None
    presence: Floats | None
    polarity: Floats | None


def scan(model: Model, scheme: Scheme | None, rows: Sequence[tuple[int, ...]]) -> list[Scan]:
    """`rows` are passages' tokens, all as many. There is only one, unless the model `batches`."""
    [states] = model.runner.run("encoder", ids=np.array(rows, dtype=np.int64))
    nothing: Sequence[Floats | None] = [None] * len(rows)
    tags = presence = polarity = nothing
    if model.has("tagger"):
        tags = [*softmax(model.runner.run("tagger", states=states)[0])]
    if scheme:
        logits = model.runner.run(
            "categories", states=states, queries=scheme.queries, adjacency=scheme.adjacency
        )
        presence, polarity = [*sigmoid(logits[0])], [*softmax(logits[1])]
    # A `remembering` model knows a passage's states by their identity.
    each = [*states[:, None]] if len(rows) > 1 else [states]
    return list(map(Scan, each, tags, presence, polarity))


def read_passage(
    model: Model,
    scheme: Scheme | None,
    passage: Passage,
    named: Sequence[tuple[int, int]] | None = None,
    scanned: Scan | None = None,
) -> Reading:
    """Run the heads on the terms that the tagger finds, or on the `named` stretches."""
    if model.manifest.pairs:
        terms = []
        for start, end in named or ():
            tokens = passage.tokens_of(passage.words_in(start, end))
            states = model.encode(model.segmenter.pair(passage.ids, tokens))
            terms += _read_terms(model, None, passage, states, [(start, end, 1.0)])
        return Reading(passage.sentence, passage.sentence_start, terms, [])

    scanned = scanned or scan(model, scheme, [passage.ids])[0]
    categories = _detect(model, scheme, passage, scanned) if scheme else []
    if named is None:
        found = [] if scanned.tags is None else _tag(model, passage, scanned.tags)
    else:
        found = [(start, end, 1.0) for start, end in named]
    terms = _read_terms(model, scheme if categories else None, passage, scanned.states, found)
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


def _tag(model: Model, passage: Passage, tags: Floats) -> list[tuple[int, int, float]]:
    words, rows = passage.words, tags.tolist()
    threshold = model.manifest.decoding.term_threshold
    terms = find_terms([rows[word.first] for word in words], words, threshold)
    return [term for term in terms if term[0] in passage.owned]


def _detect(model: Model, scheme: Scheme, passage: Passage, scanned: Scan) -> list[Detection]:
    _, _, presence, polarity = scanned
    assert presence is not None
    assert polarity is not None

    def judged(index: int) -> Floats:
        ids = model.segmenter.pair_with(passage.ids, scheme.info.categories[index].description)
        return softmax(model.runner.run("judge", ids=np.array([ids], dtype=np.int64))[0][0])

    return [
        Detection(i, float(presence[i]), judged(i) if model.has("judge") else polarity[i])
        for i in detected(presence, scheme.info).nonzero()[0].tolist()
    ]


def detected(probabilities: Floats, rule: Operating) -> NDArray[np.bool_]:
    """Equation 10 of Hier-GCN, and the scheme's rule for the sentence as a whole.

    Doubt about which of several like categories it is should not leave an opinion with none.
    """
    found = probabilities > rule.threshold
    if rule.any_threshold is not None:
        found[probabilities.argmax()] = True
        found &= 1 - (1 - probabilities).prod() >= rule.any_threshold
    return found


def softmax(logits: Floats) -> Floats:
    weights: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = (1 + np.tanh(logits / 2)) / 2
    return probabilities
