"""Choose a linear layer's 8-bit levels, from the inputs that it gets on real sentences."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from aspectra.arrays import Floats, Int8Rows

# Without VNNI, x86 adds two products of an 8-bit activation and a weight in 16 bits, and
# saturates. 2 * 255 * 64 still fits, so weights this small are exact on every processor.
LINEAR_LIMIT = 64
# New text can go a little beyond the range of the samples.
_HEADROOM = 1.1
# The samples are few for so many channels, so their moments are drawn towards the identity.
_DAMPING = 0.03
_BLOCK = 128


@dataclass(frozen=True)
class Seen:
    """Of inputs X (tokens, d): each channel's least and greatest value, and transpose(X) X."""

    least: Floats
    greatest: Floats
    moments: Floats

    @classmethod
    def of(cls, inputs: Floats) -> Self:
        return cls(inputs.min(axis=0), inputs.max(axis=0), inputs.T @ inputs)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            np.minimum(self.least, other.least),
            np.maximum(self.greatest, other.greatest),
            self.moments + other.moments,
        )


class InputLevels(NamedTuple):
    """An input x becomes round(x * factors / step) + zero, within 0 to 255.

    All three are fixed, so a sentence's result does not depend on the others in its batch.
    """

    factors: Floats
    step: float
    zero: int


def input_levels(seen: Seen) -> InputLevels:
    """With one step for all, a channel twenty times the usual size leaves the others few levels.

    So, as in SmoothQuant (Xiao et al. 2023), half of its excess moves into the weights.
    """
    peaks = np.maximum(seen.greatest, -seen.least)
    excess = np.maximum(peaks / max(float(np.median(peaks)), 1e-6), 1)
    factors = (excess**-0.5).astype(np.float32)
    low = _HEADROOM * min(float((seen.least * factors).min()), 0)
    high = _HEADROOM * max(float((seen.greatest * factors).max()), 1e-6)
    step = (high - low) / 255
    return InputLevels(factors, step, round(-low / step))


def round_weight(weight: Floats, seen: Seen, factors: Floats) -> Int8Rows:
    """Levels for `weight / factors` (outputs, d) that keep the layer's outputs, not its weights.

    As in GPTQ (Frantar et al. 2023), each channel makes up for the errors of those already rounded.
    With moments L transpose(L), the outputs' squared error is the sum over the channels k of
    (L_kk e_k + the sum over j > k of L_jk e_j) squared, and the last channel goes first.
    """
    scale = Int8Rows.of(weight / factors, LINEAR_LIMIT).scale
    exact = np.ascontiguousarray((weight / factors / scale[:, None]).T)
    moments = seen.moments * np.outer(factors, factors)
    moments += np.eye(len(moments)) * max(_DAMPING * float(moments.diagonal().mean()), 1e-12)
    lower = np.linalg.cholesky(moments)
    shares = np.ascontiguousarray((lower / lower.diagonal()).T)
    levels, errors = np.zeros_like(exact), np.zeros_like(exact)
    for stop in range(len(exact), 0, -_BLOCK):
        start = max(0, stop - _BLOCK)
        wanted = exact[start:stop] + shares[start:stop, stop:] @ errors[stop:]
        for k in reversed(range(start, stop)):
            best = wanted[k - start] + shares[k, k + 1 : stop] @ errors[k + 1 : stop]
            levels[k] = np.rint(best).clip(-LINEAR_LIMIT, LINEAR_LIMIT)
            errors[k] = exact[k] - levels[k]
    return Int8Rows(levels.T.astype(np.int8), scale)
