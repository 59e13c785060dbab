"""Cut a sentence that is too long for the model into overlapping windows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Window(NamedTuple):
    """Token positions. The model reads `start:stop` and answers for `own_start:own_stop`."""

    start: int
    own_start: int
    own_stop: int
    stop: int


def cut_windows(cut_quality: Sequence[int], limit: int) -> Iterator[Window]:
    """Windows of at most `limit` tokens, in which every token is owned exactly once.

    `cut_quality[i]` says how good a cut before token i is: 0 inside a word, 1 between words,
    2 after punctuation.
    """
    count = len(cut_quality)
    if count <= limit:
        yield Window(0, 0, count, count)
        return
    margin = limit // 8
    # Shorter than the limit allows: a model reads best at the lengths that it was trained on.
    size = max(1, limit // 2)

    def best_cut(candidates: range) -> int:
        return max(candidates, key=lambda i: cut_quality[i] if 0 < i < count else 2)

    own_start = 0
    while own_start < count:
        furthest = min(count, own_start + size)
        own_stop = best_cut(range(furthest, (own_start + furthest) // 2, -1))
        before = range(max(0, own_start - margin), own_start + 1)
        after = range(min(count, own_stop + margin), own_stop - 1, -1)
        start = next((i for i in before if cut_quality[i]), own_start)
        stop = next((i for i in after if i == count or cut_quality[i]), own_stop)
        yield Window(start, own_start, own_stop, stop)
        own_start = own_stop
