"""Explain an opinion by the words whose deletion weakens it most, and by its entity's neighbours.

The ranker guesses each word's effect. The best three are deleted, and the sentence is read again.
While the opinion survives, the guesses are corrected by what was measured and another three are
tried. So the words shown were really deleted together, and `mode` reports what then happened.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from aspectra.analysis.decoding.claims import Claim
from aspectra.analysis.explain.deletion import Effect, Experiment, experiment_on
from aspectra.analysis.readings import Reading
from aspectra.arrays import Floats, logit
from aspectra.model.model import Model, Scheme
from aspectra.opinions import Explanation, Mode, ScoredEntity, ScoredSpan
from aspectra.text.passages import Word

WORDS = 3
_CANDIDATES = 8
# Encoder passes for one opinion, and for all of a sentence's, though each gets at least one.
_TRIES = (4, 6)
# A model that finds expressions holds to an opinion longer, so it takes more.
_TRIES_WITH_EXPRESSIONS = (6, 10)
# A word that is guessed to do less than this share of what the best one does is left out.
_FAINT = 0.04
# The words of an opinion's own expression gain this share of the largest guess.
_SAID = 0.5
# A guess's error is about this much, and as large again as the guess.
_DOUBT = 0.15
_NOISE = 0.05


def explain_claims(
    model: Model, scheme: Scheme | None, text: str, reading: Reading, claims: Sequence[Claim]
) -> None:
    """Fill in each claim's explanation.

    Claims that differ only in a category which does not decide their polarity share one.
    """
    distinct = {claim.key: claim for claim in claims}
    most, together = _TRIES_WITH_EXPRESSIONS if model.finds_expressions else _TRIES
    tries = min(most, max(1, together // max(len(distinct), 1)))
    found = {
        key: explain(experiment_on(model, scheme, reading.passage, claim), text, tries)
        for key, claim in distinct.items()
    }
    for claim in claims:
        claim.explanation = found[claim.key]


def explain(experiment: Experiment, text: str, tries: int) -> Explanation:
    scored = search_words(experiment, tries)
    words = [ScoredSpan(text[w.start : w.end], w.start, w.end, score) for w, score in scored]
    entities: list[ScoredEntity] = []
    by_graph, table, row = False, experiment.model.entities, experiment.row
    if table and table.reasons and row is not None:
        names = table.lexicon
        entities = [
            ScoredEntity(names.ids[other], names.labels[other], score)
            for other, score in table.reasons.related_to(row)
        ]
        by_graph = bool(entities) and not experiment.without(entity=table.explained(row)[1]).holds
    mode = Mode.of(text=not experiment.survives([word for word, _ in scored]), graph=by_graph)
    return Explanation(tuple(words), tuple(entities), mode)


def drop(before: Effect, after: Effect) -> float:
    """How much of an opinion went. The log odds show a change that is still far from a flip."""
    return before.support - after.support + (logit(before.support) - logit(after.support)) / 10


def guessed_effects(experiment: Experiment) -> Floats:
    [[by_token]] = experiment.model.runner.run(
        "ranker", states=experiment.states, spans=experiment.focus, kinds=experiment.kind
    )
    return np.array([by_token[word.first : word.stop].sum() for word in experiment.words])


def search_words(experiment: Experiment, tries: int) -> list[tuple[Word, float]]:
    """The best words with their shares of the effect."""
    before = experiment.without()
    if not experiment.words:
        return []
    guesses = guessed_effects(experiment)
    guesses += _SAID * np.abs(guesses).max() * np.array([*map(experiment.says, experiment.words)])
    order = np.argsort(-guesses, kind="stable")[:_CANDIDATES]
    order = order[: max(1, int((guesses[order] > _FAINT * abs(guesses[order[0]])).sum()))]
    words, effects = [experiment.words[i] for i in order], guesses[order].astype(float)
    sizes = range(experiment.most(WORDS), 0, -1)
    untried = [chosen for size in sizes for chosen in combinations(range(len(words)), size)]
    members = np.array([[i in chosen for i in range(len(words))] for chosen in untried], float)
    covariance = np.diag((_DOUBT + np.abs(effects)) ** 2)

    tried: dict[int, Effect] = {}
    while len(tried) < min(tries, len(untried)) and all(each.holds for each in tried.values()):
        # Hope counts as well as the expected effect, or each try would be much like the last.
        hopes = members @ effects + np.sqrt(((members @ covariance) * members).sum(axis=1))
        hopes[list(tried)] = -np.inf
        pick = int(hopes.argmax())
        tried[pick] = experiment.without([words[i] for i in untried[pick]])
        # A Kalman step, for one observation of the sum of these words' effects.
        row = members[pick]
        gain = covariance @ row / (row @ covariance @ row + _NOISE**2)
        effects += gain * (drop(before, tried[pick]) - row @ effects)
        covariance -= np.outer(gain, row @ covariance)

    best = min(tried, key=lambda pick: (tried[pick].holds, tried[pick].support))
    weights = {i: max(float(effects[i]), 1e-3) for i in untried[best]}
    ranked = sorted(weights, key=lambda i: -weights[i])
    return [(words[i], round(weights[i] / sum(weights.values()), 4)) for i in ranked]
