"""An opinion in the heads' terms, before it is written out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from aspectra.analysis.readings import Offsets, Reading, Term, Vectors
from aspectra.arrays import Floats
from aspectra.model.manifest import ConfidenceKind
from aspectra.opinions import Explanation

# A term's offsets, and a category's index.
ClaimKey = tuple[Offsets | None, int | None]


@dataclass(frozen=True, slots=True)
class Detection:
    """A category, with its probability and the polarity that its sentence gives it."""

    index: int
    presence: float
    polarity: Floats


@dataclass(slots=True)
class Claim:
    """`term_share` of its polarity comes from the term. `evidence` is what the confidence weighs.

    The expression of a model that points at one afterwards, and the explanation, are filled in.
    """

    kind: ConfidenceKind
    term: Term | None
    category: Detection | None
    term_share: float
    presence: float
    polarity: Floats
    best: int
    evidence: tuple[float, ...]
    confidence: float
    expression: Offsets | None = None
    topic: str | None = None
    request: bool = False
    vectors: Vectors | None = None
    no_category: float = 0.0  # the logit against which the categories compete
    explanation: Explanation | None = None

    @property
    def subject(self) -> ClaimKey:
        return (
            (self.term.start, self.term.end) if self.term else None,
            self.category.index if self.category else None,
        )

    @property
    def key(self) -> tuple[Offsets | None, int | None, Offsets | None]:
        """What the polarity depends on, which claims with one explanation share."""
        term, category = self.subject
        if self.vectors:
            return term, None if term or self.expression else category, self.expression
        return term, category if self.term_share < 1 else None, None


class Decoded(NamedTuple):
    reading: Reading
    claims: list[Claim]


def calibrated(evidence: tuple[float, ...], weights: tuple[float, ...]) -> float:
    """A logistic regression, whose intercept is the last of the weights."""
    score = sum(x * weight for x, weight in zip(evidence, weights, strict=False)) + weights[-1]
    return round((1 + math.tanh(score / 2)) / 2, 4)
