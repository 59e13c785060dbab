"""Precision, recall, F1 and accuracy, with per-label figures and bootstrap intervals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
# What is found or missed: its label, for the per-label figures, and whatever else must agree.
ScoredItem = tuple[str, Hashable]
Interval = tuple[float, float]
_Counts = NDArray[np.float64]


@dataclass(frozen=True)
class LabelScore:
    """Percentages for one label, with the numbers of gold and predicted items."""

    precision: float
    recall: float
    f1: float
    gold: int
    predicted: int


@dataclass(frozen=True)
class Retrieval(LabelScore):
    """Micro-averaged percentages, with a 95% interval for F1."""

    f1_interval: Interval
    texts: int
    labels: dict[str, LabelScore]


@dataclass(frozen=True)
class Classification:
    """Percentages for items that were given, with 95% intervals."""

    accuracy: float
    accuracy_interval: Interval
    macro_f1: float
    macro_f1_interval: Interval
    count: int
    labels: dict[str, LabelScore]


def score_sets(texts: Sequence[tuple[set[ScoredItem], set[ScoredItem]]]) -> Retrieval:
    """Score each text's (gold, predicted) sets. A wrong polarity is a miss and a false alarm."""
    labels, counts = _count((gold & found, gold, found) for gold, found in texts)
    total = counts.sum(axis=0)
    micro = _label_score(total.sum(axis=0))
    return Retrieval(
        **vars(micro),
        f1_interval=_interval(counts.sum(axis=1, keepdims=True), _micro_f1),
        texts=len(texts),
        labels=dict(zip(labels, map(_label_score, total), strict=True)),
    )


def score_classes(texts: Sequence[Sequence[tuple[str, str | None]]]) -> Classification:
    """Score each text's (gold, predicted) labels; None is no answer, and so wrong."""
    labels, counts = _count(
        (
            [(gold, None) for gold, found in pairs if gold == found],
            [(gold, None) for gold, _ in pairs],
            [(found, None) for _, found in pairs if found is not None],
        )
        for pairs in texts
    )
    total = counts.sum(axis=0)
    return Classification(
        accuracy=round(_accuracy(total), 2),
        accuracy_interval=_interval(counts, _accuracy),
        macro_f1=round(_macro_f1(total), 2),
        macro_f1_interval=_interval(counts, _macro_f1),
        count=int(total[:, 1].sum()),
        labels=dict(zip(labels, map(_label_score, total), strict=True)),
    )


def score_counts(right: float, gold: float, predicted: float) -> LabelScore:
    return LabelScore(
        precision=round(_percent(right, predicted), 2),
        recall=round(_percent(right, gold), 2),
        f1=round(_percent(2 * right, gold + predicted), 2),
        gold=int(gold),
        predicted=int(predicted),
    )


def micro_f1(texts: Sequence[tuple[set[ScoredItem], set[ScoredItem]]]) -> float:
    """The F1 of `score_sets` alone, for when it is needed many times."""
    return _micro_f1(_count((gold & found, gold, found) for gold, found in texts)[1].sum(axis=0))


def calibration_error(outcomes: Sequence[tuple[float, bool]], bins: int = 10) -> float:
    """The expected gap between confidence and the share right, over bins of equal width."""
    gaps: dict[int, float] = defaultdict(float)
    for confidence, right in outcomes:
        gaps[min(int(confidence * bins), bins - 1)] += confidence - right
    return round(sum(map(abs, gaps.values())) / max(len(outcomes), 1), 4)


def _count(texts: Iterable[tuple[Iterable[ScoredItem], ...]]) -> tuple[list[str], _Counts]:
    """The labels, and an array (texts, labels, 3) of right, gold and predicted items."""
    tallies = [[Counter(label for label, _ in items) for items in text] for text in texts]
    labels = sorted({label for text in tallies for tally in text for label in tally})
    position = {label: i for i, label in enumerate(labels)}
    counts = np.zeros((len(tallies), len(labels), 3))
    for row, text in enumerate(tallies):
        for kind, tally in enumerate(text):
            for label, count in tally.items():
                counts[row, position[label], kind] = count
    return labels, counts


def _percent(part: float, whole: float) -> float:
    return float(100 * part / whole) if whole else 0.0


def _label_score(counts: _Counts) -> LabelScore:
    return score_counts(*counts)


def _accuracy(total: _Counts) -> float:
    return _percent(total[:, 0].sum(), total[:, 1].sum())


def _micro_f1(total: _Counts) -> float:
    return _percent(2 * total[:, 0].sum(), total[:, 1:].sum())


def _macro_f1(total: _Counts) -> float:
    scores = [_percent(2 * right, gold + found) for right, gold, found in total if gold + found]
    return sum(scores) / max(len(scores), 1)


def _interval(counts: _Counts, statistic: Callable[[_Counts], float]) -> Interval:
    """A percentile bootstrap. It resamples whole texts, because a text's items err together."""
    random = np.random.default_rng(0)
    samples = [
        statistic(counts[random.integers(len(counts), size=len(counts))].sum(axis=0))
        for _ in range(RESAMPLES)
    ]
    low, high = np.percentile(samples, [2.5, 97.5])
    return round(float(low), 2), round(float(high), 2)
