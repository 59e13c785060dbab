"""Passages: the sentences, or windows of them, that the encoder reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

from aspectra.opinions import Span

_START, _END = attrgetter("start"), attrgetter("end")
_JOINERS = frozenset("'\u2019-\u2010\u2011")
_JOINERS_OF_DIGITS = frozenset(".,/:")


class Word(NamedTuple):
    """A word or a symbol: `ids[first:stop]` of its passage, `start:end` of the original text."""

    first: int
    stop: int
    start: int
    end: int
    text: str  # without markup

    @property
    def is_symbol(self) -> bool:
        return not (self.text.isalnum() or any(map(str.isalnum, self.text)))


@dataclass(frozen=True, slots=True)
class Passage:
    """A sentence within an encoder pass. It answers for the terms that start in `owned`.

    `ids` are all that the pass reads, which may be the rest of the review too, and `tokens` are
    the passage's own among them.

    A window's `sentence` is only its own stretch: were each opinion to quote all of an endless
    sentence, results would grow with the square of its length. `sentence_start` is the whole one's.
    """

    sentence: Span
    sentence_start: int
    ids: tuple[int, ...]
    words: tuple[Word, ...]
    owned: range
    tokens: range

    def words_in(self, start: int, end: int) -> range:
        """Which of `words` overlap a stretch of the original text."""
        first = bisect_right(self.words, start, key=_END)
        stop = bisect_left(self.words, end, first, key=_START)
        return range(first, stop) if first < stop else range(0)

    def tokens_of(self, words: range) -> range:
        return range(self.words[words[0]].first, self.words[words[-1]].stop)

    def tokens_at(self, start: int, end: int) -> range:
        """The tokens of the words that overlap a stretch of the original text; maybe none."""
        words = self.words_in(start, end)
        return self.tokens_of(words) if words else range(0)

    def without(self, words: Iterable[Word]) -> "Passage":
        """The passage less some words' tokens. The others keep their offsets."""
        gone = sorted({token for word in words for token in range(word.first, word.stop)})
        if not gone:
            return self
        ids = tuple(token for place, token in enumerate(self.ids) if place not in gone)
        left = [
            (word, bisect_left(gone, word.first)) for word in self.words if word.first not in gone
        ]
        moved = (w._replace(first=w.first - shift, stop=w.stop - shift) for w, shift in left)
        start, stop = (
            end - bisect_left(gone, end) for end in (self.tokens.start, self.tokens.stop)
        )
        return replace(self, ids=ids, words=tuple(moved), tokens=range(start, stop))


# The passages that share an encoder pass, and so their `ids`.
Excerpt = tuple[Passage, ...]


def whole_words(pieces: Sequence[Word]) -> list[Word]:
    """Words as a reader sees them: "isn't", "well-made" and "4.5" are one each, and "!" is none."""
    words: list[Word] = []
    for place, word in enumerate(pieces):
        if word.is_symbol:
            continue
        between = pieces[place - 1]
        if words and words[-1].end == between.start and between.end == word.start:
            last = words[-1]
            digits = last.text[-1].isdigit() and word.text[0].isdigit()
            if between.text in _JOINERS or (digits and between.text in _JOINERS_OF_DIGITS):
                text = last.text + between.text + word.text
                words[-1] = Word(last.first, word.stop, last.start, word.end, text)
                continue
        words.append(word)
    return words
