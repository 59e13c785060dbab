"""How well an opinion's sentence would stand as a quote under its heading."""

from functools import lru_cache

from aspectra.opinions import Opinion

# An opinion under this confidence is doubtful: it is counted, can be hidden, and leads nothing.
DOUBTFUL = 0.5
_STEM = 4


def quotability(opinion: Opinion) -> int:
    """From 0 to 1,000. Every sure opinion is above every doubtful one.

    The best quote is one that the model is sure of, that can be read at a glance and yet says
    something, and that has its topic's own words, so that a reader sees why it is there.
    """
    sentence = opinion.sentence.text if opinion.sentence else ""
    score = int(250 * opinion.confidence) + (500 if opinion.confidence >= DOUBTFUL else 0)
    length = len(sentence)
    score += 90 if 45 <= length <= 180 else 50 if 25 <= length <= 260 else 0
    if opinion.expression:
        score += 40
    if opinion.aspect:
        score += 20
    if opinion.topic:
        lower, stems = sentence.lower(), _stems(opinion.topic)
        for stem in stems:
            if stem in lower:
                score += 100 // len(stems)
    return score


@lru_cache(maxsize=4096)
def _stems(topic: str) -> tuple[str, ...]:
    return tuple(word[:_STEM] for word in topic.lower().split() if len(word) > 2)
