"""Fit the logistic regression that turns an opinion's evidence into its confidence."""

from collections.abc import Sequence

import numpy as np

from aspectra.arrays import logit

# How many observations' worth of belief there is in the weights that a fit starts from.
_PRIOR = 2.0


def fit_calibration(outcomes: Sequence[tuple[float, bool]]) -> tuple[float, float]:
    """Platt scaling: the slope and intercept for a raw probability's logit."""
    slope, intercept = fit_weights([((logit(raw),), right) for raw, right in outcomes], (1.0, 0.0))
    return slope, intercept


def fit_weights(
    outcomes: Sequence[tuple[tuple[float, ...], bool]],
    start: tuple[float, ...],
    prior: float = _PRIOR,
) -> tuple[float, ...]:
    """One weight for each piece of evidence, then the intercept.

    As Platt (1999) advises, n right answers count as (n + 1) / (n + 2) right, and wrong ones
    likewise, so that a few outcomes that are all alike do not give certainty.
    """
    features = np.array([(*evidence, 1.0) for evidence, _ in outcomes]).reshape(-1, len(start))
    right = np.array([was_right for _, was_right in outcomes], dtype=bool)
    target = np.where(right, 1 - 1 / (right.sum() + 2), 1 / ((~right).sum() + 2))
    weights = np.array(start)
    # A bound on the curvature: steps scaled by it are slower than Newton's, but never overshoot.
    curvature = features.T @ features / 4 + prior * np.eye(len(start))
    for _ in range(500):
        errors = (1 + np.tanh(features @ weights / 2)) / 2 - target
        weights -= np.linalg.solve(curvature, features.T @ errors + prior * (weights - start))
    return tuple(weights.round(4).tolist())
