"""Figures and names as the page writes them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from aspectra.report.marks import readable
from aspectra.summary.ratings import Outcomes
from aspectra.text.language_names import LANGUAGE_NAMES

_LONGEST_LABEL = 80
MINUS = "\u2212"


def percent(share: float) -> str:
    """A share that is neither none nor all never reads as 0% or 100%."""
    if 0 < share < 0.0995:
        return f"{max(100 * share, 0.1):.1f}%"
    return f"{min(round(100 * share), 100 - math.ceil(1 - share))}%"


def counted(count: int, noun: str = "review") -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def language_name(code: str | None) -> str:
    return LANGUAGE_NAMES.get(code, short(code)) if code else "unknown"


def short(text: str) -> str:
    text = readable(text)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


@dataclass(frozen=True)
class Scale:
    """How a mean outcome is written. `name` heads a column, and `unit` follows a difference."""

    name: str
    unit: str
    _figure: str
    _phrase: str
    _digits: int

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Scale":
        if outcomes.scale == "yes":
            return cls("Say yes", "percentage points", "{:.0f}%", "{} say yes", 0)
        if outcomes.scale == "nps":
            return cls("NPS", "points of NPS", "{:+.0f}", "NPS {}", 0)
        return cls("Rating", "points of rating", "{:.1f}", "rated {}", 1)

    def figure(self, mean: float) -> str:
        return self._figure.format(round(mean, self._digits) + 0.0).replace("-", MINUS)

    def phrase(self, mean: float) -> str:
        return self._phrase.format(self.figure(mean))

    def change(self, difference: float) -> str:
        rounded = round(difference, self._digits)
        return f"{rounded:+.{self._digits}f}".replace("-", MINUS) if rounded else "0"
