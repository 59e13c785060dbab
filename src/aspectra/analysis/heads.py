"""Read a batch of passages: one encoder pass, then every head on those states.

Nothing is decided here. A threshold only spares the heads the stretches that it would drop.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import Any

import numpy as np

from aspectra.analysis.decoding.by_terms import detected
from aspectra.analysis.decoding.expressions import find_expressions
from aspectra.analysis.decoding.terms import find_terms
from aspectra.analysis.readings import (
    LINK,
    NO_CATEGORY,
    REQUEST,
    Candidates,
    Question,
    Reading,
    Stretch,
    Term,
)
from aspectra.arrays import Floats, sigmoid, softmax
from aspectra.model.model import Model, Scheme
from aspectra.opinions import Entity
from aspectra.text.passages import Passage

# An expression is tried with this many terms, or a long list would cost the square of its length.
_NEAREST_TERMS = 8


def read(model: Model, scheme: Scheme | None, questions: Sequence[Question]) -> list[Reading]:
    """The passages' passes are all of one length, and all the same unless the model `batches`."""
    if model.manifest.pairs:
        return [_read_pairs(model, *question) for question in questions]
    distinct = {ids: row for row, ids in enumerate({q.passage.ids: None for q in questions})}
    rows = [distinct[question.passage.ids] for question in questions]
    [states] = model.runner.run("encoder", ids=np.array([*distinct], dtype=np.int64))
    # A `remembering` model knows a pass's states by their identity.
    each = [*states[:, None]] if len(distinct) > 1 else [states]
    found = _find_terms(model, questions, rows, states)

    terms: list[list[Term]] = []
    # One text's sentences go together. Equal sentences of two texts must not affect each other.
    for _, group in groupby(range(len(rows)), key=lambda i: id(questions[i].passage.ids)):
        places = list(group)
        asked = [(questions[i].passage, stretch) for i in places for stretch in found[i]]
        answers = iter(_read_terms(model, scheme, each[rows[places[0]]], asked))
        terms += [[next(answers) for _ in found[i]] for i in places]

    passages = [question.passage for question in questions]
    categories = _read_categories(model, scheme, passages, rows, states)
    candidates: Iterable[Candidates | None] = [None] * len(rows)
    if model.finds_expressions:
        candidates = _read_candidates(model, passages, rows, states, terms)
    return [
        Reading(passage, named is not None, own, *probabilities, possible, each[row])
        for (passage, named), own, probabilities, possible, row in zip(
            questions, terms, categories, candidates, rows, strict=True
        )
    ]


def mark_spans(spans: Iterable[Sequence[int]], states: Any) -> Floats:
    """(k, n), with ones at each span's tokens. `states` (b, n, d) may be torch's."""
    listed = list(spans)
    marks = np.zeros((len(listed), states.shape[1]), dtype=np.float32)
    for row, tokens in zip(marks, listed, strict=True):
        row[tokens] = 1
    return marks


def _read_pairs(model: Model, passage: Passage, named: Sequence[tuple[int, int]] | None) -> Reading:
    terms = []
    for start, end in named or ():
        states = model.encode(model.segmenter.pair(passage.ids, passage.tokens_at(start, end)))
        terms += _read_terms(model, None, states, [(passage, Stretch(start, end))])
    return Reading(passage, True, terms)


def _word_tags(tags: Sequence[Sequence[float]], passage: Passage) -> list[Sequence[float]]:
    return [tags[word.first] for word in passage.words]


def _find_terms(
    model: Model, questions: Sequence[Question], rows: Sequence[int], states: Floats
) -> list[list[Stretch]]:
    if not model.has("tagger") or all(named is not None for _, named in questions):
        return [[Stretch(*span) for span in named or ()] for _, named in questions]
    tags = softmax(model.runner.run("tagger", states=states)[0]).tolist()
    threshold = model.manifest.decoding.term_threshold
    return [
        [Stretch(*span) for span in named]
        if named is not None
        else [
            term
            for term in find_terms(_word_tags(tags[row], passage), passage.words, threshold)
            if term.start in passage.owned
        ]
        for (passage, named), row in zip(questions, rows, strict=True)
    ]


def _read_terms(
    model: Model, scheme: Scheme | None, states: Floats, found: Sequence[tuple[Passage, Stretch]]
) -> list[Term]:
    if not found:
        return []
    places = [(passage, passage.words_in(start, end)) for passage, (start, end, _, _) in found]
    spans = mark_spans((passage.tokens_of(words) for passage, words in places), states)
    inputs = {"states": states, "spans": spans}
    matches: Sequence[Floats | None] = [None] * len(found)
    if scheme and scheme.queries is not None and model.has("match"):
        matches = [*sigmoid(model.runner.run("match", **inputs, queries=scheme.queries)[0])]
    entities: list[Entity | None] = [None] * len(found)
    rows: list[int | None] = [None] * len(found)
    if table := model.entities:
        links = [table.link(*place) for place in places]
        if table.gate and any(links):
            probed = zip(model.runner.run("probe", **inputs)[0], links, strict=True)
            links = [link if link and table.gate.keeps(p, link) else None for p, link in probed]
        rows = [link.row if link else None for link in links]
        inputs["entities"] = table.vectors_of(rows)
        entities = [None if row is None else table.entity(row) for row in rows]
    polarities = softmax(model.runner.run("polarity", **inputs)[0])
    return [
        Term(*stretch, polarities[i], matches[i], entities[i], rows[i])
        for i, (_, stretch) in enumerate(found)
    ]


def _read_categories(
    model: Model,
    scheme: Scheme | None,
    passages: Sequence[Passage],
    rows: Sequence[int],
    states: Floats,
) -> Sequence[tuple[Floats | None, Floats | None]]:
    """Hier-GCN's probabilities of presence and polarity, for each passage."""
    filing = scheme.info.filing if scheme else None
    unused = filing is not None and not filing.reads_sentences
    if scheme is None or scheme.queries is None or scheme.adjacency is None or unused:
        return [(None, None)] * len(rows)
    inputs = {"states": states, "queries": scheme.queries, "adjacency": scheme.adjacency}
    if model.finds_expressions:
        own = [(row, p.tokens.start, p.tokens.stop) for row, p in zip(rows, passages, strict=True)]
        logits = model.runner.run("sentence", **inputs, sentences=np.array(own, dtype=np.int64))
        return [*zip(sigmoid(logits[0]), softmax(logits[1]), strict=True)]
    logits = model.runner.run("categories", **inputs)
    presence, polarity = sigmoid(logits[0])[rows], softmax(logits[1])[rows]
    for i, passage in enumerate(passages if model.has("judge") else ()):
        for index in detected(presence[i], scheme.info).nonzero()[0]:
            ids = model.segmenter.pair_with(passage.ids, scheme.info.categories[index].description)
            [judged] = model.runner.run("judge", ids=np.array([ids], dtype=np.int64))
            polarity[i, index] = softmax(judged[0])
    return [*zip(presence, polarity, strict=True)]


def _read_candidates(
    model: Model,
    passages: Sequence[Passage],
    rows: Sequence[int],
    states: Floats,
    terms: Sequence[Sequence[Term]],
) -> Iterator[Candidates]:
    assert model.manifest.opinions is not None
    threshold = model.manifest.opinions.expression_threshold
    tags = softmax(model.runner.run("expression_tagger", states=states)[0]).tolist()
    expressions, pairs, spans = [], [], []
    for passage, row, own in zip(passages, rows, terms, strict=True):
        found = find_expressions(_word_tags(tags[row], passage), passage.words, threshold)
        expressions.append(found := [each for each in found if each.start in passage.owned])
        pairs.append({pair: i for i, pair in enumerate(_pairs(found, own))})
        said, about = (_token_ends(passage, stretches) for stretches in (found, own))
        sentence = passage.tokens.start, passage.tokens.stop
        spans += [(row, *said[e], *about[t], *sentence) for e, t in pairs[-1]]
    logits, vectors = model.runner.run(
        "opinion", states=states, candidates=np.array(spans, dtype=np.int64)
    )
    polarity = softmax(logits[:, :LINK])
    link, request = sigmoid(logits[:, [LINK, REQUEST]]).T.tolist()
    for found, listed, stop in zip(expressions, pairs, accumulate(map(len, pairs)), strict=True):
        part = slice(stop - len(listed), stop)
        yield Candidates(
            found,
            listed,
            polarity[part],
            link[part],
            request[part],
            logits[part, NO_CATEGORY],
            vectors[part],
        )


def _pairs(
    expressions: Sequence[Stretch], terms: Sequence[Term]
) -> Iterator[tuple[int | None, int | None]]:
    yield from ((None, term) for term in (None, *range(len(terms))))
    for place, expression in enumerate(expressions):
        near = sorted((abs(term.start - expression.start), t) for t, term in enumerate(terms))
        yield from ((place, term) for term in (None, *(t for _, t in near[:_NEAREST_TERMS])))


def _token_ends(
    passage: Passage, stretches: Sequence[Stretch] | Sequence[Term]
) -> dict[int | None, tuple[int, int]]:
    found = (passage.tokens_at(each.start, each.end) for each in stretches)
    return {None: (0, 0)} | {i: (tokens.start, tokens.stop) for i, tokens in enumerate(found)}
