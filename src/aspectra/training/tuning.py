"""Choose the thresholds, the polarity rule and the calibration, on validation data alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from aspectra.analysis.manifest import ConfidenceKind, PolarityRule
from aspectra.analysis.merging import logit
from aspectra.analysis.model import Model
from aspectra.evaluation.predictions import Predictions
from aspectra.evaluation.scores import micro_f1
from aspectra.training.validation import ValidationSet, predict

_THRESHOLDS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7)
# How many observations' worth of belief there is that a probability needs no correction.
_CALIBRATION_PRIOR = 2.0


def tune(model: Model, sets: Sequence[ValidationSet], *, thresholds: bool) -> Model:
    """One setting at a time, each with those before it fixed."""

    def raw(candidate: Model, scheme: str | None = None) -> list[Predictions]:
        return [predict(candidate, s, classify=False) for s in sets if scheme in (None, s.scheme)]

    if model.has("tagger"):
        best = _best_threshold(
            lambda value: _term_f1(raw(_decoding(model, term_threshold=value))),
            model.manifest.decoding.term_threshold,
        )
        model = _decoding(model, term_threshold=best)
    for name in model.schemes if thresholds else ():

        def score(value: float, model: Model = model, name: str = name) -> float:
            return _category_f1(raw(_threshold(model, name, value), name))

        model = _threshold(model, name, _best_threshold(score, model.schemes[name].info.threshold))
    if model.has("match"):
        tried = {rule: raw(_decoding(model, polarity_rule=rule)) for rule in get_args(PolarityRule)}
        rule = max(tried, key=lambda rule: _term_f1(tried[rule]) + _category_f1(tried[rule]))
        model = _decoding(model, polarity_rule=rule)

    outcomes = [predict(model, held_out).outcomes() for held_out in sets]
    calibration = {
        kind: fit_calibration([pair for each in outcomes for pair in each[kind]])
        for kind in get_args(ConfidenceKind)
    }
    return _decoding(model, calibration=calibration)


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


def _category_f1(predictions: Sequence[Predictions]) -> float:
    """The mean of the two reported scores: with and without the opinion-free sentences."""
    pairs = [pair for each in predictions for pair in each.category_sets()]
    return (micro_f1(pairs) + micro_f1([pair for pair in pairs if pair[0]])) / 2


def _decoding(model: Model, **changes: Any) -> Model:
    decoding = model.manifest.decoding.model_copy(update=changes)
    return replace(model, manifest=model.manifest.model_copy(update={"decoding": decoding}))


def _threshold(model: Model, name: str, value: float) -> Model:
    scheme = model.schemes[name]
    changed = replace(scheme, info=scheme.info.model_copy(update={"threshold": value}))
    schemes = {**model.schemes, name: changed}
    infos = tuple(each.info for each in schemes.values())
    return replace(
        model, schemes=schemes, manifest=model.manifest.model_copy(update={"schemes": infos})
    )
