"""Scores for whole reviews, from opinions alone: praise and complaints, requests and topics."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import comb

from aspectra.evaluation.protocols import category_items
from aspectra.evaluation.scores import (
    LabelScore,
    Retrieval,
    ScoredItem,
    score_counts,
    score_sets,
)
from aspectra.opinions import OVERALL, Example, Layer, Opinion, Polarity, Span

# Each labelled review, with the opinions found in it. A score reads those that label its layer.
Pairs = Sequence[tuple[Example, Sequence[Opinion]]]
_Sets = list[tuple[set[ScoredItem], set[ScoredItem]]]


@dataclass(frozen=True)
class FeedbackScores:
    """One is None where the labels or the model do not cover it.

    `opinions` scores each review's set of (category, polarity) without the neutral ones, and
    `complaints` the negative ones: its recall is how many are found, its precision how many are
    right. `requests` scores which reviews hold one, and `topics` which pairs of opinions share one.
    """

    opinions: Retrieval | None
    complaints: Retrieval | None
    requests: Retrieval | None
    topics: LabelScore | None


def score_feedback(pairs: Pairs) -> FeedbackScores | None:
    """All the scores, with intervals; None if there is nothing to score."""
    found = [opinion for _, opinions in pairs for opinion in opinions]
    knows_topics = any(opinion.topic for opinion in found)
    knows_requests = knows_topics or any(opinion.request for opinion in found)
    opinions, complaints, requests = (
        score_sets(sets) if any(gold or ours for gold, ours in sets) else None
        for sets in (
            _category_sets(pairs, Polarity.NEGATIVE, Polarity.POSITIVE),
            _category_sets(pairs, Polarity.NEGATIVE),
            _request_sets(pairs) if knows_requests else [],
        )
    )
    shared = score_topics(pairs)
    topics = shared if knows_topics and (shared.gold or shared.predicted) else None
    if not (opinions or requests or topics):
        return None
    return FeedbackScores(opinions, complaints, requests, topics)


def quick_scores(pairs: Pairs) -> dict[str, float]:
    """The headline percentages without intervals, for sweeps. What is not covered scores 0."""
    complaints = _totals(_category_sets(pairs, Polarity.NEGATIVE))
    return {
        "f1": _totals(_category_sets(pairs, Polarity.NEGATIVE, Polarity.POSITIVE)).f1,
        "complaints_found": complaints.recall,
        "complaints_right": complaints.precision,
        "requests": _totals(_request_sets(pairs)).f1,
        "topics": score_topics(pairs).f1,
    }


def opinion_outcomes(pairs: Pairs) -> list[tuple[float, bool]]:
    """The confidence of each opinion with a category, and whether its review has that pair."""
    return [
        (opinion.confidence, category_items([opinion]) <= category_items(example.opinions))
        for example, opinions in _labelling(pairs, Layer.CATEGORIES)
        for opinion in opinions
        if opinion.category is not None
    ]


def score_topics(pairs: Pairs) -> LabelScore:
    """Which pairs of opinions under one scheme share a topic, whatever that topic is called.

    Only opinions that were found count, and not those that are labelled as a bare verdict.
    """
    topics = [
        (example.scheme, gold.topic, found.topic)
        for example, opinions in _labelling(pairs, Layer.TOPICS)
        for gold, found in match_opinions(example.opinions, opinions)
        if gold.topic not in (None, OVERALL)
    ]
    return score_counts(
        right=_pairs_alike(each for each in topics if each[2]),
        gold=_pairs_alike((scheme, gold) for scheme, gold, _ in topics),
        predicted=_pairs_alike((scheme, found) for scheme, _, found in topics if found),
    )


def match_opinions(
    gold: Sequence[Opinion], found: Sequence[Opinion]
) -> Iterator[tuple[Opinion, Opinion]]:
    """One to one, best first: by how far their expressions overlap, and then their aspects."""
    overlaps = {
        (i, j): (_overlap(a.expression, b.expression), _overlap(a.aspect, b.aspect))
        for i, a in enumerate(gold)
        for j, b in enumerate(found)
    }
    free_gold, free_found = set(range(len(gold))), set(range(len(found)))
    for i, j in sorted(overlaps, key=overlaps.__getitem__, reverse=True):
        if any(overlaps[i, j]) and i in free_gold and j in free_found:
            free_gold.remove(i)
            free_found.remove(j)
            yield gold[i], found[j]


def _overlap(a: Span | None, b: Span | None) -> float:
    """The share of the characters in either span that are in both."""
    if a is None or b is None:
        return 0
    shared = min(a.end, b.end) - max(a.start, b.start)
    return shared / (max(a.end, b.end) - min(a.start, b.start)) if shared > 0 else 0


def _pairs_alike(keys: Iterable[tuple[str | None, ...]]) -> int:
    return sum(comb(count, 2) for count in Counter(keys).values())


def _labelling(pairs: Pairs, layer: Layer) -> Pairs:
    return [pair for pair in pairs if layer in pair[0].layers]


def _category_sets(pairs: Pairs, *polarities: Polarity) -> _Sets:
    def items(opinions: Sequence[Opinion]) -> set[ScoredItem]:
        return category_items(o for o in opinions if o.polarity in polarities)

    return [(items(e.opinions), items(found)) for e, found in _labelling(pairs, Layer.CATEGORIES)]


def _request_sets(pairs: Pairs) -> _Sets:
    def items(opinions: Sequence[Opinion]) -> set[ScoredItem]:
        return {("request", None) for opinion in opinions if opinion.request}

    return [(items(e.opinions), items(found)) for e, found in _labelling(pairs, Layer.REQUESTS)]


def _totals(sets: _Sets) -> LabelScore:
    return score_counts(
        right=sum(len(gold & found) for gold, found in sets),
        gold=sum(len(gold) for gold, _ in sets),
        predicted=sum(len(found) for _, found in sets),
    )
