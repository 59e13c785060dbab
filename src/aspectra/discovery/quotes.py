"""Choose the sentences that stand for a group of opinions."""

from collections import Counter

import numpy as np

from aspectra.arrays import Floats, Ints
from aspectra.discovery.vectors import Gathered
from aspectra.opinions import Opinion, Span
from aspectra.text.markup import clean

_EXAMPLES, _MOST_QUOTES, _LONGEST_QUOTE = 5, 300, 300
_QUOTE_LENGTHS = range(20, 161)


def typical_quotes(gathered: Gathered, rows: Ints, points: Floats) -> tuple[str, ...]:
    """Sentences that speak of nothing else, and together lie near as many `points` as can be."""
    opinions, reviews = (
        [gathered.opinions[row] for row in rows.tolist()],
        gathered.reviews[rows].tolist(),
    )
    inside = Counter((review, o.sentence) for review, o in zip(reviews, opinions, strict=True))

    def fault(review: int, opinion: Opinion) -> float:
        whole = sum(o.sentence == opinion.sentence for o in gathered.analyses[review].opinions)
        length = len(opinion.sentence.text) if opinion.sentence else 0
        return (length not in _QUOTE_LENGTHS) + 2 * (inside[review, opinion.sentence] < whole)

    faults = np.array([fault(*each) for each in zip(reviews, opinions, strict=True)])
    usable = np.argsort(faults, kind="stable")[: max(_EXAMPLES, (faults == 0).sum())][:_MOST_QUOTES]
    likeness = points[usable] @ points.T
    covered, quotes = np.zeros(len(points), dtype=np.float32), []
    for _ in range(_EXAMPLES if len(usable) else 0):
        choice = int(np.maximum(likeness, covered).sum(axis=1).argmax())
        covered = np.maximum(covered, likeness[choice])
        if (sentence := opinions[usable[choice]].sentence) and len(sentence.text) <= _LONGEST_QUOTE:
            quotes.append(one_line(sentence))
    return tuple(dict.fromkeys(quote for quote in quotes if any(map(str.isalpha, quote))))


def one_line(span: Span | None) -> str:
    return " ".join(clean(span.text).text.split()) if span else ""
