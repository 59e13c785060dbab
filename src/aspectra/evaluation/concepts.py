"""Run the paper's own text explainer and significance predictors on a term."""

from typing import NamedTuple

import numpy as np

from aspectra.analysis.explain.deletion import Experiment
from aspectra.analysis.heads import mark_spans
from aspectra.arrays import Floats
from aspectra.text.passages import Word

# How many words make the paper's explanation.
REMOVED_WORDS = 6


class ConceptReading(NamedTuple):
    words: list[Word]  # best first
    polarity: int  # through the concepts alone
    predicted: tuple[bool, bool]  # S_t and S_g


def concept_inputs(experiment: Experiment) -> dict[str, Floats]:
    words = experiment.passage.words
    return {
        "states": experiment.states,
        "spans": experiment.focus,
        "words": mark_spans([range(words[0].first, words[-1].stop)], experiment.states),
        "entities": experiment.entity,
    }


def read_concepts(experiment: Experiment) -> ConceptReading:
    outputs = experiment.model.runner.run("concepts", **concept_inputs(experiment))
    scores, logits, (by_text, by_graph) = (output[0] for output in outputs)
    predicted = (bool(by_text > 0), bool(by_graph > 0) and experiment.row is not None)
    return ConceptReading(best_words(experiment, scores), int(np.argmax(logits)), predicted)


def best_words(experiment: Experiment, scores: Floats) -> list[Word]:
    """A word scores as its best token does."""
    return sorted(experiment.words, key=lambda word: -scores[word.first : word.stop].max())


def significance(experiment: Experiment, words: list[Word]) -> tuple[bool, bool]:
    """s_t and s_g: does removing the best `words`, or the explanation subgraph, flip the term?"""
    table, row = experiment.model.entities, experiment.row
    by_text = not experiment.without(words[: experiment.most(REMOVED_WORDS)]).holds
    if table is None or row is None:
        return by_text, False
    return by_text, not experiment.without(entity=table.explained(row)[1]).holds
