"""Two models example by example, and errors by link: AR-BERT's tables 3 and 4."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    """How many examples each model gets right. `p_value` is McNemar's, exact and two-sided."""

    both: int
    only_this: int
    only_other: int
    neither: int
    p_value: float

    @classmethod
    def of(cls, this: Sequence[bool], other: Sequence[bool]) -> "Agreement | None":
        if not this or len(this) != len(other):
            return None
        counts = Counter(zip(this, other, strict=True))
        gains, losses = counts[True, False], counts[False, True]
        tail = sum(math.comb(gains + losses, k) for k in range(min(gains, losses) + 1))
        p = min(1.0, 2 * tail / 2 ** (gains + losses))
        return cls(counts[True, True], gains, losses, counts[False, False], float(f"{p:.3g}"))


@dataclass(frozen=True)
class Errors:
    wrong: int
    count: int


def errors_by(kinds: Sequence[str], right: Sequence[bool]) -> dict[str, Errors]:
    pairs = list(zip(kinds, right, strict=True))
    return {
        kind: Errors(pairs.count((kind, False)), kinds.count(kind))
        for kind in ("linked", "unlinked", "rejected")
    }


@dataclass(frozen=True)
class Comparison:
    """With the other `model`. A text's categories are right only if all of them are.

    `errors_by_link` are the other model's errors, split by this model's links.
    """

    model: str
    given_terms: Agreement | None
    categories: Agreement | None
    errors_by_link: dict[str, Errors] | None
