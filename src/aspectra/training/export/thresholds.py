"""Choose the thresholds, the polarity rule and the calibration, on validation data alone."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from aspectra.arrays import logit
from aspectra.evaluation.predictions import Predictions
from aspectra.evaluation.protocols import in_scheme
from aspectra.evaluation.scores import micro_f1
from aspectra.model.guess_scheme import guess_scheme
from aspectra.model.manifest import ConfidenceKind, Operating, PolarityRule
from aspectra.model.model import Model
from aspectra.model.schemes import resolve_scheme
from aspectra.opinions import Example
from aspectra.training.fit.validation import ValidationSet, predict

_THRESHOLDS = tuple(step / 20 for step in range(1, 19))
# How many observations' worth of belief there is that a probability needs no correction.
_CALIBRATION_PRIOR = 2.0
# A scheme with fewer implied opinions than this in validation shares the model's calibration.
_FEWEST_TO_CALIBRATE = 60
# Each point by which fewer of the opinion-free texts stay without a category costs this much F1.
_QUIET_SHARE, _QUIET_COST = 80, 0.15
_UNSEEN_SHARE = 0.02


def tune(model: Model, sets: Sequence[ValidationSet], *, thresholds: bool) -> Model:
    """One setting at a time, each with those before it fixed. Calibration is always fitted."""
    graphs = model.manifest.graphs
    model = _manifest(model, graphs=tuple(name for name in graphs if name != "expression"))
    # Users find terms under some scheme, whose categories have a say in their polarity.
    sets = [each if each.scheme else _under_likely_scheme(model, each) for each in sets]
    if thresholds:
        model = _tune_decisions(model, sets)
    model = _decoding(model, calibration={})
    for name in model.schemes:
        model = _scheme(model, name, calibration=None)
    outcomes = [(each.scheme, predict(model, each).outcomes()) for each in sets]
    for name in model.schemes:
        implied = [pair for scheme, each in outcomes if scheme == name for pair in each["implied"]]
        if len(implied) >= _FEWEST_TO_CALIBRATE:
            model = _scheme(model, name, calibration=fit_calibration(implied))
    calibration = {
        kind: fit_calibration([pair for _, each in outcomes for pair in each[kind]])
        for kind in get_args(ConfidenceKind)
    }
    return _manifest(_decoding(model, calibration=calibration), graphs=graphs)


def tune_unseen(model: Model, examples: Sequence[Example]) -> Model:
    """Choose how users' own categories are read, on a domain that training never saw.

    Its categories are the common entities of its ENTITY#ATTRIBUTE labels, known by name alone.
    A user's seldom cover every opinion, so they are also tried without the commonest.
    """
    counts = Counter(
        o.category.partition("#")[0].lower() for e in examples for o in e.opinions if o.category
    )
    names = [n for n, count in counts.most_common() if count >= _UNSEEN_SHARE * counts.total()]
    plain = _decoding(model, calibration={}, own=Operating())
    plain = _manifest(plain, graphs=tuple(g for g in model.manifest.graphs if g != "expression"))
    trials = []
    for listed in filter(None, (names, names[1:])):
        scheme = resolve_scheme(plain, listed)
        assert scheme is not None
        info = scheme.info
        labelled = [info.translate(example) for example in in_scheme(info, examples)]
        trial = replace(plain, schemes={info.name: scheme})
        trials.append((trial, ValidationSet("unseen", info.name, labelled)))

    def found(**rule: float) -> list[Predictions]:
        return [
            predict(_scheme(trial, str(held_out.scheme), **rule), held_out, classify=False)
            for trial, held_out in trials
        ]

    floor = _best_threshold(lambda v: _category_score(found(threshold=0.5, any_threshold=v)), 0.5)
    best = _best_threshold(lambda v: _category_score(found(threshold=v, any_threshold=floor)), 0.5)
    chosen = found(threshold=best, any_threshold=floor)
    calibration = fit_calibration([pair for each in chosen for pair in each.outcomes()["implied"]])
    own = Operating(threshold=best, any_threshold=floor, calibration=calibration)
    return _decoding(model, own=own)


def _tune_decisions(model: Model, sets: Sequence[ValidationSet]) -> Model:
    def raw(candidate: Model, scheme: str | None = None) -> list[Predictions]:
        return [predict(candidate, s, classify=False) for s in sets if scheme in (None, s.scheme)]

    def best_for(model: Model, name: str, key: str) -> Model:
        def score(value: float) -> float:
            return _category_score(raw(_scheme(model, name, **{key: value}), name))

        return _scheme(model, name, **{key: _best_threshold(score, 0.5)})

    if model.has("tagger"):
        best = _best_threshold(
            lambda value: _term_f1(raw(_decoding(model, term_threshold=value))),
            model.manifest.decoding.term_threshold,
        )
        model = _decoding(model, term_threshold=best)
    for name in model.schemes:
        model = best_for(_scheme(model, name, any_threshold=0.5), name, "threshold")
        model = best_for(model, name, "any_threshold")
    if model.has("match"):
        tried = {rule: raw(_decoding(model, polarity_rule=rule)) for rule in get_args(PolarityRule)}
        rule = max(tried, key=lambda rule: _term_f1(tried[rule]) + _category_score(tried[rule]))
        model = _decoding(model, polarity_rule=rule)
    return model


def _under_likely_scheme(model: Model, held_out: ValidationSet) -> ValidationSet:
    scheme = guess_scheme(model, (example.text for example in held_out.examples))
    return replace(held_out, scheme=scheme.info.name if scheme else None)


def fit_calibration(outcomes: Sequence[tuple[float, bool]]) -> tuple[float, float]:
    """Platt scaling: the slope and intercept of a logistic regression on the raw logit."""
    features = np.array([(logit(raw), 1.0) for raw, _ in outcomes]).reshape(-1, 2)
    right = np.array([was_right for _, was_right in outcomes], dtype=float)
    identity = np.array([1.0, 0.0])
    weights = identity.copy()
    # A bound on the curvature: steps scaled by it are slower than Newton's, but never overshoot.
    curvature = features.T @ features / 4 + _CALIBRATION_PRIOR * np.eye(2)
    for _ in range(500):
        errors = (1 + np.tanh(features @ weights / 2)) / 2 - right
        gradient = features.T @ errors + _CALIBRATION_PRIOR * (weights - identity)
        weights -= np.linalg.solve(curvature, gradient)
    return round(float(weights[0]), 4), round(float(weights[1]), 4)


def _best_threshold(score: Callable[[float], float], default: float) -> float:
    """The peak of the curve once it is smoothed, since a small validation set makes it jagged."""
    scores = [score(value) for value in _THRESHOLDS]
    smoothed = np.convolve(scores, [1, 2, 3, 2, 1], mode="valid")
    ranked = zip(smoothed, _THRESHOLDS[2:-2], strict=True)
    return max(ranked, key=lambda pair: (pair[0], -abs(pair[1] - default)))[1]


def _term_f1(predictions: Sequence[Predictions]) -> float:
    return micro_f1([pair for each in predictions for pair in each.term_sets(with_polarity=True)])


def _category_score(predictions: Sequence[Predictions]) -> float:
    """The mean F1 with and without the opinion-free texts, less a cost for not leaving them be."""
    pairs = [pair for each in predictions for pair in each.category_sets()]
    f1 = (micro_f1(pairs) + micro_f1([pair for pair in pairs if pair[0]])) / 2
    quiet = [answer for each in predictions for answer in each.left_alone()]
    return f1 - _QUIET_COST * max(0, _QUIET_SHARE - 100 * np.mean(quiet or [True]).item())


def _manifest(model: Model, **changes: Any) -> Model:
    return replace(model, manifest=model.manifest.model_copy(update=changes))


def _decoding(model: Model, **changes: Any) -> Model:
    return _manifest(model, decoding=model.manifest.decoding.model_copy(update=changes))


def _scheme(model: Model, name: str, **changes: Any) -> Model:
    scheme = model.schemes[name]
    schemes = {**model.schemes, name: replace(scheme, info=scheme.info.model_copy(update=changes))}
    return _manifest(
        replace(model, schemes=schemes), schemes=tuple(s.info for s in schemes.values())
    )
