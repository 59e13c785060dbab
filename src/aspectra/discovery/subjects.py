"""What each opinion is about, apart from how the writer feels about it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from aspectra.arrays import Floats, Ints, unit
from aspectra.codebook.wording import topic_key
from aspectra.discovery.vectors import Gathered
from aspectra.opinions import OVERALL
from aspectra.summary.specificity import Specificity, specificity

Embed = Callable[[str], Floats]

# The weights of an opinion's topic, place, aspect and expression, with an aspect and without.
_WITH_ASPECT, _WITHOUT_ASPECT = (0.5, 0.5, 0.7, 0.0), (0.5, 0.5, 0.0, 0.35)
_OPPOSITES = (
    ("good", "bad"),
    ("great quality", "poor quality"),
    ("friendly staff", "rude staff"),
    ("easy to use", "hard to use"),
    ("fair price", "overpriced"),
    ("works well", "not working"),
    ("fast service", "slow service"),
)
# An aspect is the product's own name if this share of what is said of it is a bare verdict.
_VERDICT_SHARE, _FEWEST_VERDICTS = 0.3, 2


@dataclass(frozen=True)
class Subjects:
    """`rows` of the opinions that have a subject, with their `points`, and of the bare `verdicts`.

    `own_names` are the keys of what the reviews call the product as a whole. `mood` (D,) points
    from blame to praise.
    """

    rows: Ints
    points: Floats
    verdicts: Ints
    own_names: frozenset[str]
    mood: Floats


def find_subjects(gathered: Gathered, embed: Embed) -> Subjects:
    opinions = gathered.opinions
    aspects = [topic_key(o.aspect.text) if o.aspect else "" for o in opinions]
    topics = [topic_key(o.topic or OVERALL) for o in opinions]
    # A bank's customers may well have something to say about its "app".
    bare = [
        specificity(o.topic or OVERALL) is Specificity.VERDICT and topic != aspect
        for o, topic, aspect in zip(opinions, topics, aspects, strict=True)
    ]
    own_names = _own_names(aspects, bare)
    verdict = np.array(bare) | [topic in {OVERALL, *own_names} for topic in topics]
    judged = gathered.judged
    rows = np.flatnonzero(judged & ~verdict)
    # "The app crashes" is about crashes.
    named = np.array([bool(aspect) and aspect not in own_names for aspect in aspects])[rows]
    weights = np.where(named[:, None], _WITH_ASPECT, _WITHOUT_ASPECT).astype(np.float32)
    points = np.zeros_like(gathered.vectors[rows, 0])
    for kind, weight in enumerate(weights.T):
        points += weight[:, None] * _centred(unit(gathered.vectors[rows, kind]))
    mood = unit(np.sum([embed(praise) - embed(blame) for praise, blame in _OPPOSITES], axis=0))
    points = unit(points - np.outer(points @ mood, mood))
    return Subjects(rows, points, np.flatnonzero(judged & verdict), own_names, mood)


def _own_names(aspects: Sequence[str], bare: Sequence[bool]) -> frozenset[str]:
    mentions = Counter(aspects)
    verdicts = Counter(aspect for aspect, is_bare in zip(aspects, bare, strict=True) if is_bare)
    return frozenset(
        aspect
        for aspect, count in verdicts.items()
        if aspect and count >= max(_FEWEST_VERDICTS, _VERDICT_SHARE * mentions[aspect])
    )


def _centred(vectors: Floats) -> Floats:
    """Without what the whole file has in common. A vector that is absent stays at zero."""
    present = vectors.any(axis=1, keepdims=True)
    return unit(vectors - present * vectors.sum(axis=0) / max(int(present.sum()), 1))
