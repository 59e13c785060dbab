"""Intervals and tests, so that three mentions do not look like three hundred."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_Z = 1.959964


def wilson(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    if not total:
        return 0.0, 1.0
    centre = count + _Z**2 / 2
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return max(0.0, (centre - spread) / (total + _Z**2)), min(
        1.0, (centre + spread) / (total + _Z**2)
    )


def chance_of_rise(before: int, before_total: int, after: int, after_total: int) -> float:
    """Fisher's exact test: how often chance alone puts at least `after` of the cases there."""

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    cases = before + after
    ways = log_choose(before_total + after_total, cases)
    return sum(
        math.exp(log_choose(after_total, k) + log_choose(before_total, cases - k) - ways)
        for k in range(after, min(cases, after_total) + 1)
    )


def discoveries(chances: Sequence[float], rate: float = 0.05) -> list[bool]:
    """Benjamini and Hochberg's rule. Among many categories, one always seems to have moved."""
    ranked = enumerate(sorted(chances), 1)
    limit = max((p for rank, p in ranked if p <= rate * rank / len(chances)), default=-1.0)
    return [p <= limit for p in chances]


@dataclass(slots=True)
class Mean:
    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    def add(self, value: float | None) -> None:
        if value is not None:
            self.count += 1
            self.total += value
            self.squares += value * value

    def without(self, part: "Mean") -> "Mean":
        return Mean(self.count - part.count, self.total - part.total, self.squares - part.squares)

    @property
    def value(self) -> float:
        return self.total / self.count

    @property
    def variance(self) -> float:
        return max(0.0, self.squares - self.total * self.value) / max(self.count - 1, 1)

    def margin(self, whole: "Mean") -> float:
        """Half of a 95% interval. Three equal ratings borrow the spread of the `whole` set."""
        return _Z * math.sqrt(max(self.variance, whole.variance) / self.count)
