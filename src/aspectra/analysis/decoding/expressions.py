"""Turn the expression tagger's probabilities into the stretches that carry opinions."""

from collections.abc import Iterator, Sequence

from aspectra.analysis.decoding.terms import BEGIN, INSIDE, OUTSIDE, Tags, touch
from aspectra.analysis.readings import Stretch
from aspectra.text.passages import Word

_FAINTEST = 0.1
# An expression reaches as far as the words that are at least this share as likely as its best.
_EDGE = 0.55
_JOINERS = ("'", "-", "/")


def find_expressions(tags: Tags, words: Sequence[Word], threshold: float) -> list[Stretch]:
    """Each expression whose likeliest word reaches `threshold`, in order.

    Labellers differ more on where an expression ends than on whether there is one.
    """
    inside = [1 - tag[OUTSIDE] for tag in tags]
    found: list[Stretch] = []
    for run in _runs(tags, inside):
        if (peak := max(inside[run.start : run.stop])) >= threshold:
            strong = [i for i in run if inside[i] >= _EDGE * peak]
            worded = [i for i in strong if not words[i].is_symbol] or strong
            first, last = _whole(words, worded[0], worded[-1])
            start, end = words[first].start, words[last].end
            if found and start < found[-1].end:  # as in the two words of one emoji's name
                start, _, before, _ = found.pop()
                peak = max(peak, before)
            found.append(Stretch(start, end, peak, peak))
    return found


def _runs(tags: Tags, inside: Sequence[float]) -> Iterator[range]:
    """A word may begin an expression only because the one before it may be outside: that much of
    its probability is no reason to part them."""
    first = None
    for i, chance in enumerate([*inside, 0.0]):
        if first is not None and (
            chance < _FAINTEST or tags[i][BEGIN] - tags[i - 1][OUTSIDE] > tags[i][INSIDE]
        ):
            yield range(first, i)
            first = None
        if first is None and chance >= _FAINTEST:
            first = i


def _whole(words: Sequence[Word], first: int, last: int) -> tuple[int, int]:
    """Neither end cuts into "isn't", "well-made" or "2/10"."""

    def joins(i: int) -> bool:
        return 0 < i < len(words) - 1 and words[i].text in _JOINERS and touch(words, i - 1, i + 1)

    while joins(first - 1):
        first -= 2
    while joins(last + 1):
        last += 2
    return first, last
