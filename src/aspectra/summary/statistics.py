"""Intervals and tests, so that three mentions do not look like three hundred."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Z = 1.959964


def wilson(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    if not total:
        return 0.0, 1.0
    centre = count + Z**2 / 2
    spread = Z * math.sqrt(count * (total - count) / total + Z**2 / 4)
    return max(0.0, (centre - spread) / (total + Z**2)), min(
        1.0, (centre + spread) / (total + Z**2)
    )


def chance_of_rise(strata: Iterable[tuple[int, int, int, int]]) -> float:
    """How often chance alone puts at least so many of the cases after, each stratum held apart.

    A stratum is its cases and its total before, then those after. With one, this is Fisher's
    exact test; with several, it is the exact form of Cochran, Mantel and Haenszel's.
    """
    chances, excess = np.ones(1), 0
    for before, before_total, after, after_total in strata:
        fewest, own = _hypergeometric(before + after, before_total, after_total)
        chances, excess = np.convolve(chances, own), excess + after - fewest
    return float(chances[excess:].sum())


def chance_of_difference(count: int, total: int, others: int, others_total: int) -> float:
    """Fisher's exact test, in either direction."""
    fewest, chances = _hypergeometric(count + others, others_total, total)
    place = count - fewest
    return min(1.0, 2 * float(min(chances[place:].sum(), chances[: place + 1].sum())))


def _hypergeometric(cases: int, rest: int, drawn: int) -> tuple[int, Reals]:
    """The fewest of the cases that the drawn can hold, and the chance of each number from it up."""
    fewest = max(0, cases - rest)
    k = np.arange(fewest, min(cases, drawn), dtype=np.float64)
    logs = np.zeros(len(k) + 1)
    np.cumsum(np.log((cases - k) * (drawn - k) / ((k + 1) * (rest - cases + k + 1))), out=logs[1:])
    chances = np.exp(logs - logs.max())
    return fewest, chances / chances.sum()


def discoveries(chances: Sequence[float], rate: float = 0.05) -> list[bool]:
    """Benjamini and Hochberg's rule. Among many categories, one always seems to have moved."""
    ranked = enumerate(sorted(chances), 1)
    limit = max((p for rank, p in ranked if p <= rate * rank / len(chances)), default=-1.0)
    return [p <= limit for p in chances]


def regress(inputs: Reals, outcomes: Reals) -> tuple[Reals, Reals]:
    """Least squares: each input's coefficient, and its standard error.

    The error is the larger of the usual one and White's, since three equal ratings must not look
    certain, and nor must a yes or no. It is infinite for an input that the others determine.
    """
    gram = inputs.T @ inputs
    inverse = np.linalg.pinv(gram, rtol=1e-10, hermitian=True)
    coefficients = inverse @ (inputs.T @ outcomes)
    squares = (outcomes - inputs @ coefficients) ** 2
    free = max(len(outcomes) - inputs.shape[1], 1)
    usual = np.diag(inverse) * squares.sum() / free
    white = np.diag(inverse @ ((inputs.T * squares) @ inputs) @ inverse) * len(outcomes) / free
    known = np.isclose(np.diag(inverse @ gram), 1)
    return coefficients, np.where(known, np.sqrt(np.maximum(usual, white).clip(0)), np.inf)
