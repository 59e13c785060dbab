"""The third stage: give a group a name, a description and quotes, in the reviews' own words."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aspectra.arrays import Floats, Ints, unit
from aspectra.codebook.wording import topic_key
from aspectra.discovery.subjects import Embed, Subjects
from aspectra.discovery.vectors import Gathered
from aspectra.opinions import OVERALL, Opinion
from aspectra.text.markup import clean

_CANDIDATES = 14
_DESCRIBING = 5
_EXAMPLES = 4
_QUOTE_LENGTHS = range(20, 161)


class Wording(NamedTuple):
    name: str
    description: str


def word_groups(
    gathered: Gathered, subjects: Subjects, groups: Ints, embed: Embed
) -> list[Wording]:
    everywhere = Counter(p for row in subjects.rows for p in _phrases(gathered.opinions[row]))
    taken = {OVERALL, *subjects.own_names}
    wordings = []
    for group in range(groups.max(initial=-1) + 1):
        points = subjects.points[groups == group]
        own = Counter(
            p for r in subjects.rows[groups == group] for p in _phrases(gathered.opinions[r])
        )
        listed = [p for p, _ in own.most_common() if topic_key(p) not in taken][:_CANDIDATES] or [
            f"group {group}"
        ]
        places = np.array([embed(phrase) for phrase in listed])
        scores = places @ unit(points.mean(axis=0)) + 0.05 * np.log(
            [own[p] ** 2 / max(everywhere[p], 1) + 1e-9 for p in listed]
        )
        ranked = [listed[i] for i in np.argsort(-scores)]
        taken.add(topic_key(ranked[0]))
        wordings.append(Wording(ranked[0], ", ".join(ranked[:_DESCRIBING])))
    return wordings


def typical_quotes(gathered: Gathered, rows: Ints, points: Floats) -> list[str]:
    """Sentences that speak of nothing else, and together lie near as many `points` as can be."""
    opinions, reviews = gathered.opinions, gathered.reviews
    inside = Counter((reviews[row], opinions[row].sentence) for row in rows)

    def merit(row: int) -> tuple[bool, bool]:
        sentence = opinions[row].sentence
        whole = sum(o.sentence == sentence for o in gathered.analyses[reviews[row]].opinions)
        return len(_quote(opinions[row])) in _QUOTE_LENGTHS, inside[reviews[row], sentence] == whole

    merits = [merit(row) for row in rows]
    best = max(merits)
    usable = [index for index, own in enumerate(merits) if own == best][:300]
    likeness = points[usable] @ points.T
    covered, quotes = np.zeros(len(points), dtype=np.float32), []
    for _ in range(_EXAMPLES):
        choice = int(np.maximum(likeness, covered).sum(axis=1).argmax())
        covered = np.maximum(covered, likeness[choice])
        quotes.append(_quote(opinions[rows[usable[choice]]])[:300])
    return list(dict.fromkeys(quotes))


def _phrases(opinion: Opinion) -> Iterator[str]:
    aspect = " ".join(clean(opinion.aspect.text).text.lower().split()) if opinion.aspect else None
    yield from dict.fromkeys(filter(None, [opinion.topic, aspect]))


def _quote(opinion: Opinion) -> str:
    return " ".join(clean(opinion.sentence.text).text.split()) if opinion.sentence else ""
