"""Turn the tagger's probabilities into terms."""

from collections import defaultdict
from collections.abc import Sequence

from aspectra.analysis.readings import Stretch
from aspectra.text.passages import Word

OUTSIDE, BEGIN, INSIDE = range(3)
# Below this probability, a word or a span is not considered at all.
_FAINTEST = 0.02
_HYPHENS = ("-", "\u2010", "\u2011")
# No term ends on one of these. Particles, as in "check in" or "set up", can end one.
_DANGLING = frozenset(
    "a about after an and at before but by during for from of or than the to with without".split()
)
# No term runs across one of these: none of the 5,915 in SemEval-2014's training sets does.
_BREAKS = frozenset("after because before but during since until when while".split())

Tags = Sequence[Sequence[float]]


def find_terms(tags: Tags, words: Sequence[Word], threshold: float) -> list[Stretch]:
    """Each term, in order and without overlaps.

    Doubt about where a term starts or ends is not doubt that it is there. So the likeliest span
    stands for all with its first word, or its last, and is kept if they reach `threshold`.
    """
    endings = _candidates(tags, words)
    ranked = sorted(
        ((p, first, last) for last in endings for p, first in endings[last]), reverse=True
    )
    beginnings = defaultdict(list)
    for probability, first, last in ranked:
        beginnings[first].append((probability, last))
    taken: set[int] = set()
    terms = []
    for probability, first, last in ranked:
        free = {i: p for p, i in endings[last] if taken.isdisjoint(range(i, last + 1))}
        begun = sum(p for p, j in beginnings[first] if taken.isdisjoint(range(first, j + 1)))
        if first in free and (support := max(sum(free.values()), begun)) >= threshold:
            span = _whole_compound(range(first, last + 1), tags, words, taken)
            taken.update(span)
            span = _trimmed(span, words)
            terms.append(Stretch(words[span[0]].start, words[span[-1]].end, probability, support))
    return sorted(terms)


def _candidates(tags: Tags, words: Sequence[Word]) -> dict[int, list[tuple[float, int]]]:
    """For each last word j, the spans' probabilities and first words i.

    With independent tags, words i..j are exactly one term with probability
    (B_i + I_i O_{i-1}) I_{i+1} ... I_j (1 - I_{j+1}). One that would begin on a symbol, or on
    an owner's "s", begins on the word after it.
    """
    endings = defaultdict(list)
    unbegun = 1.0
    for first, word in enumerate(words):
        running, last = tags[first][BEGIN] + tags[first][INSIDE] * unbegun, first
        unbegun = tags[first][OUTSIDE]
        if word.is_symbol or _ends_an_owner(words, first):
            unbegun += running
            continue
        while running >= _FAINTEST:
            may_go_on = last + 1 < len(words) and words[last + 1].text.lower() not in _BREAKS
            goes_on = tags[last + 1][INSIDE] if may_go_on else 0.0
            endings[last].append((running * (1 - goes_on), first))
            running, last = running * goes_on, last + 1
    return endings


def _whole_compound(span: range, tags: Tags, words: Sequence[Word], taken: set[int]) -> range:
    """Half of a hyphenated name is no term. The tagger tells a hyphen from a dash, as in
    "food-awesome", by ruling the other word out."""

    def joins(hyphen: int, other: int) -> bool:
        return (
            0 < hyphen < len(words) - 1
            and words[hyphen].text in _HYPHENS
            and touch(words, hyphen - 1, hyphen + 1)
            and other not in taken
            and not words[other].is_symbol
            and 1 - tags[other][OUTSIDE] >= _FAINTEST
        )

    first, last = span[0], span[-1]
    if joins(last, last + 1):
        last += 1
    while joins(first - 1, first - 2):
        first -= 2
    while joins(last + 1, last + 2):
        last += 2
    return range(first, last + 1)


def _trimmed(span: range, words: Sequence[Word]) -> range:
    """Drop a loose end, and the owner in "the hotel's pool", as most labels do."""
    first, last = span[0], span[-1]
    while last > first and (
        words[last].text in _DANGLING
        or words[last].text in ".,;:!?-'"
        or (words[last].is_symbol and not touch(words, last - 1, last))
    ):
        last -= 1
    for i in range(first + 1, last - 1):
        if _ends_an_owner(words, i + 1) and not words[i + 2].is_symbol:
            return range(i + 2, last + 1)
    return range(first, last + 1)


def _ends_an_owner(words: Sequence[Word], i: int) -> bool:
    is_s = i > 1 and words[i].text in ("s", "S") and words[i - 1].text in ("'", "\u2019")
    return is_s and touch(words, i - 2, i)


def touch(words: Sequence[Word], first: int, last: int) -> bool:
    return all(words[i].end >= words[i + 1].start for i in range(first, last))
