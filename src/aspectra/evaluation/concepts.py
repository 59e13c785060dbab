"""Run the paper's own text explainer and significance predictors on a term."""

from typing import NamedTuple

import numpy as np

from aspectra.analysis.explain.deletion import Subject
from aspectra.analysis.heads import mark_spans
from aspectra.arrays import Floats
from aspectra.text.passages import Word

# How many words make the paper's explanation.
REMOVED_WORDS = 6


class ConceptReading(NamedTuple):
    words: list[Word]  # best first
    polarity: int  # through the concepts alone
    predicted: tuple[bool, bool]  # S_t and S_g


def concept_inputs(subject: Subject) -> dict[str, Floats]:
    words = subject.passage.words
    return {
        "states": subject.states,
        "spans": subject.focus,
        "words": mark_spans([range(words[0].first, words[-1].stop)], subject.states),
        "entities": subject.entity,
    }


def read_concepts(subject: Subject) -> ConceptReading:
    outputs = subject.model.runner.run("concepts", **concept_inputs(subject))
    scores, logits, (by_text, by_graph) = (output[0] for output in outputs)
    predicted = (bool(by_text > 0), bool(by_graph > 0) and subject.row is not None)
    return ConceptReading(best_words(subject, scores), int(np.argmax(logits)), predicted)


def best_words(subject: Subject, scores: Floats) -> list[Word]:
    """A word scores as its best token does."""
    return sorted(subject.words, key=lambda word: -scores[word.first : word.stop].max())


def significance(subject: Subject, words: list[Word]) -> tuple[bool, bool]:
    """s_t and s_g: does removing the best `words`, or the explanation subgraph, flip the term?"""
    table, row = subject.model.entities, subject.row
    by_text = not subject.without(words[: subject.most(REMOVED_WORDS)]).holds
    if table is None or row is None:
        return by_text, False
    return by_text, not subject.without(entity=table.explained(row)[1]).holds
