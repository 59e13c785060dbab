"""Turn the tagger's probabilities into terms."""

from collections.abc import Sequence

from aspectra.text.passages import Word

OUTSIDE, BEGIN, INSIDE = range(3)
# The tagger's doubt about where a term ends is not doubt that it is there, so candidates are
# listed down to here and pooled.
_FAINTEST = 0.02


def find_terms(
    tags: Sequence[Sequence[float]], words: Sequence[Word], threshold: float
) -> list[tuple[int, int, float]]:
    """The start, end and probability of each term, in order and without overlaps.

    With independent tags, words i..j are exactly one term with probability
    (B_i + I_i O_{i-1}) I_{i+1} ... I_j (1 - I_{j+1}). The likeliest span stands for all the
    candidates that share its last word, its head, and is kept if together they reach `threshold`.
    """
    candidates = []
    head_mass = [0.0] * len(words)
    for first, word in enumerate(words):
        if word.is_symbol:
            continue
        after_outside = tags[first - 1][OUTSIDE] if first else 1.0
        running = tags[first][BEGIN] + tags[first][INSIDE] * after_outside
        last = first
        while running >= _FAINTEST:
            goes_on = tags[last + 1][INSIDE] if last + 1 < len(words) else 0.0
            candidates.append((running * (1 - goes_on), first, last))
            head_mass[last] += running * (1 - goes_on)
            running *= goes_on
            last += 1

    taken: set[int] = set()
    terms = []
    for probability, first, last in sorted(candidates, reverse=True):
        if head_mass[last] < threshold or not taken.isdisjoint(range(first, last + 1)):
            continue
        taken.update(range(first, last + 1))
        while words[last].is_symbol and words[last - 1].end < words[last].start:
            last -= 1
        terms.append((words[first].start, words[last].end, probability))
    return sorted(terms)
