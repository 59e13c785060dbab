"""Probabilities, vectors, and tables of them at a byte a number."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


class Int8Rows(NamedTuple):
    """Row i stands for `values[i] * scale[i]`."""

    values: NDArray[np.int8]
    scale: Floats

    @classmethod
    def of(cls, rows: Floats, limit: int = 127) -> Self:
        """Symmetric rounding, with a scale for each row."""
        scale = np.maximum(np.abs(rows).max(axis=1), 1e-12) / limit
        return cls(np.rint(rows / scale[:, None]).astype(np.int8), scale.astype(np.float32))

    def rows(self, index: Any = slice(None)) -> Floats:
        found: Floats = self.values[index] * self.scale[index, None]
        return found


def unit(vectors: Floats) -> Floats:
    """Each row at length one. A row of zeros stays as it is."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def softmax(logits: Floats) -> Floats:
    weights: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = (1 + np.tanh(logits / 2)) / 2
    return probabilities


def logit(probability: float) -> float:
    """The log odds, kept finite at the four decimals to which confidences are rounded."""
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))
