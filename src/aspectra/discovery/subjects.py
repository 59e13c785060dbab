"""What each opinion is about, apart from how the writer feels about it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aspectra.arrays import Floats, Ints, unit
from aspectra.codebook.wording import topic_key
from aspectra.discovery.vectors import Gathered
from aspectra.opinions import OVERALL, Opinion, Polarity

Embed = Callable[[str], Floats]

# The weights of an opinion's topic, place, aspect and expression.
_WEIGHTS = np.array([1.0, 0.0, 0.5, 0.0], dtype=np.float32)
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
_VERDICT_SHARE, _FEWEST_VERDICTS = 0.3, 3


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
    named = [(topic_key(o.aspect.text), o.topic) for o in opinions if o.aspect]
    mentions = Counter(key for key, _ in named)
    praised = Counter(key for key, topic in named if topic == OVERALL)
    own_names = frozenset(
        key
        for key, count in praised.items()
        if count >= max(_FEWEST_VERDICTS, _VERDICT_SHARE * mentions[key])
    )
    judged = np.array([not _is_mention(opinion) for opinion in opinions])
    verdict = np.array([topic_key(o.topic or "") in {OVERALL, *own_names} for o in opinions])
    rows = np.flatnonzero(judged & ~verdict)
    weights = np.tile(_WEIGHTS, (len(rows), 1))
    # "The app crashes" is about crashes.
    for own, row in zip(weights, rows.tolist(), strict=True):
        if (aspect := opinions[row].aspect) and topic_key(aspect.text) in own_names:
            own[2] = 0
    points = np.einsum("nk,nkd->nd", weights, gathered.vectors[rows])
    mood = unit(np.sum([embed(praise) - embed(blame) for praise, blame in _OPPOSITES], axis=0))
    points = unit(points - np.outer(points @ mood, mood))
    return Subjects(rows, points, np.flatnonzero(judged & verdict), own_names, mood)


def _is_mention(opinion: Opinion) -> bool:
    return opinion.polarity is Polarity.NEUTRAL and opinion.expression is None
