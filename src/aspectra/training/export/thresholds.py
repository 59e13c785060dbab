"""Choose a format-1 model's thresholds, polarity rule and calibration, on validation data alone."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from aspectra.evaluation.predictions import Predictions
from aspectra.evaluation.protocols import in_scheme
from aspectra.evaluation.scores import micro_f1
from aspectra.model.manifest import ConfidenceKind, Operating, PolarityRule
from aspectra.model.model import Model
from aspectra.model.schemes import resolve_scheme
from aspectra.opinions import Example
from aspectra.training.data.validation_sets import ValidationSet
from aspectra.training.export.calibration import fit_calibration
from aspectra.training.export.stored_readings import Stored, read_once, with_rules, with_scheme

_THRESHOLDS = tuple(step / 20 for step in range(1, 19))
# A scheme with fewer implied opinions than this in validation shares the model's calibration.
_FEWEST_TO_CALIBRATE = 60
# Each point by which fewer of the opinion-free texts stay without a category costs this much F1.
_QUIET_SHARE, _QUIET_COST = 80, 0.15
_UNSEEN_SHARE = 0.02


def tune(model: Model, sets: Sequence[Stored], *, thresholds: bool) -> Model:
    """One setting at a time, each with those before it fixed. Calibration is always fitted."""
    if thresholds:
        model = _tune_decisions(model, sets)
    model = with_rules(model, calibration={})
    for name in model.schemes:
        model = with_scheme(model, name, calibration=None)
    outcomes = [(each.held_out.scheme, each.predictions(model).outcomes()) for each in sets]
    for name in model.schemes:
        implied = [pair for scheme, each in outcomes if scheme == name for pair in each["implied"]]
        if len(implied) >= _FEWEST_TO_CALIBRATE:
            model = with_scheme(model, name, calibration=fit_calibration(implied))
    calibration = {
        kind: fit_calibration([pair for _, each in outcomes for pair in each[kind]])
        for kind in get_args(ConfidenceKind)
    }
    return with_rules(model, calibration=calibration)


def tune_unseen(model: Model, examples: Sequence[Example], threads: int) -> Model:
    """Choose how users' own categories are read, on a domain that training never saw.

    Its categories are the common entities of its ENTITY#ATTRIBUTE labels, known by name alone.
    A user's seldom cover every opinion, so they are also tried without the commonest.
    """
    counts = Counter(
        o.category.partition("#")[0].lower() for e in examples for o in e.opinions if o.category
    )
    names = [n for n, count in counts.most_common() if count >= _UNSEEN_SHARE * counts.total()]
    plain = with_rules(model, calibration={}, own=Operating())
    trials = []
    for listed in filter(None, (names, names[1:])):
        scheme = resolve_scheme(plain, listed)
        assert scheme is not None
        info = scheme.info
        labelled = [info.translate(example) for example in in_scheme(info, examples)]
        trial = replace(plain, schemes={info.name: scheme})
        trials.append(
            (trial, read_once(trial, ValidationSet("unseen", info.name, labelled), threads))
        )

    def found(**rule: float) -> list[Predictions]:
        return [
            each.predictions(with_scheme(trial, str(each.held_out.scheme), **rule), given=False)
            for trial, each in trials
        ]

    floor = _best_threshold(lambda v: category_score(found(threshold=0.5, any_threshold=v)), 0.5)
    best = _best_threshold(lambda v: category_score(found(threshold=v, any_threshold=floor)), 0.5)
    chosen = found(threshold=best, any_threshold=floor)
    calibration = fit_calibration([pair for each in chosen for pair in each.outcomes()["implied"]])
    own = Operating(threshold=best, any_threshold=floor, calibration=calibration)
    return with_rules(model, own=own)


def _tune_decisions(model: Model, sets: Sequence[Stored]) -> Model:
    def raw(candidate: Model, scheme: str | None = None) -> list[Predictions]:
        return [
            s.predictions(candidate, given=False)
            for s in sets
            if scheme in (None, s.held_out.scheme)
        ]

    def best_for(model: Model, name: str, key: str) -> Model:
        def score(value: float) -> float:
            return category_score(raw(with_scheme(model, name, **{key: value}), name))

        return with_scheme(model, name, **{key: _best_threshold(score, 0.5)})

    if model.has("tagger"):
        best = _best_threshold(
            lambda value: term_f1(raw(with_rules(model, term_threshold=value))),
            model.manifest.decoding.term_threshold,
        )
        model = with_rules(model, term_threshold=best)
    for name in model.schemes:
        model = best_for(with_scheme(model, name, any_threshold=0.5), name, "threshold")
        model = best_for(model, name, "any_threshold")
    if model.has("match"):
        tried = {
            rule: raw(with_rules(model, polarity_rule=rule)) for rule in get_args(PolarityRule)
        }
        rule = max(tried, key=lambda rule: term_f1(tried[rule]) + category_score(tried[rule]))
        model = with_rules(model, polarity_rule=rule)
    return model


def _best_threshold(score: Callable[[float], float], default: float) -> float:
    """The peak of the curve once it is smoothed, since a small validation set makes it jagged."""
    scores = [score(value) for value in _THRESHOLDS]
    smoothed = np.convolve(scores, [1, 2, 3, 2, 1], mode="valid")
    ranked = zip(smoothed, _THRESHOLDS[2:-2], strict=True)
    return max(ranked, key=lambda pair: (pair[0], -abs(pair[1] - default)))[1]


def term_f1(predictions: Sequence[Predictions]) -> float:
    return micro_f1([pair for each in predictions for pair in each.term_sets(with_polarity=True)])


def category_score(predictions: Sequence[Predictions]) -> float:
    """The mean F1 with and without the opinion-free texts, less a cost for not leaving them be."""
    pairs = [pair for each in predictions for pair in each.category_sets()]
    f1 = (micro_f1(pairs) + micro_f1([pair for pair in pairs if pair[0]])) / 2
    quiet = [answer for each in predictions for answer in each.left_alone()]
    return f1 - _QUIET_COST * max(0, _QUIET_SHARE - 100 * np.mean(quiet or [True]).item())
