"""Turn a text into passages: the sentences, or windows of them, that the encoder reads."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tokenizers import Tokenizer

from aspectra.opinions import Span
from aspectra.text.markup import Cleaned, clean
from aspectra.text.pros_cons import Heading, headings_over
from aspectra.text.sentences import split_sentences
from aspectra.text.windows import cut_windows
from aspectra.text.words import is_word_character

_CLAUSE_ENDS = frozenset(",;:.!?")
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
    """What one encoder pass reads. It answers for the terms that start in `owned`.

    A window's `sentence` is only its own stretch: were each opinion to quote all of an endless
    sentence, results would grow with the square of its length. `sentence_start` is the whole one's.
    """

    sentence: Span
    sentence_start: int
    ids: tuple[int, ...]
    words: tuple[Word, ...]
    owned: range

    def words_in(self, start: int, end: int) -> range:
        """Which of `words` overlap a stretch of the original text."""
        inside = [i for i, word in enumerate(self.words) if word.start < end and start < word.end]
        return range(inside[0], inside[-1] + 1) if inside else range(0)

    def tokens_of(self, words: range) -> range:
        return range(self.words[words[0]].first, self.words[words[-1]].stop)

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
        return replace(self, ids=ids, words=tuple(moved))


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


class _Token(NamedTuple):
    id: int
    start: int
    end: int
    starts_word: bool


class Segmenter:
    """Cleans, splits, tokenises and windows text in the same way for training and analysis."""

    def __init__(self, tokenizer_json: str, *, max_tokens: int) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        # A review that spells out "[SEP]" means the letters.
        self._tokenizer.encode_special_tokens = True
        probe = self._tokenizer.encode("a")
        body = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
        self._opening = tuple(probe.ids[: body[0]])
        self._closing = tuple(probe.ids[body[-1] + 1 :])
        pair = self._tokenizer.encode("a", "a").ids
        self._middle = tuple(pair[body[-1] + 1 : len(pair) - len(self._closing) - len(body)])
        self._limit = max_tokens - len(self._opening) - len(self._closing)

    def passages(self, text: str, *, unbroken: Sequence[tuple[int, int]] = ()) -> list[Passage]:
        """The passages of a text. No sentence ends inside one of the `unbroken` stretches.

        The tokens of an item in a list of pros or cons start with its heading's.
        """
        cleaned = clean(text)
        protected = [cleaned.from_original(start, end) for start, end in unbroken]
        sentences = split_sentences(cleaned.text, unbroken=protected)
        passages: list[Passage] = []
        headings = headings_over(cleaned.text, sentences)
        for (start, end), heading in zip(sentences, headings, strict=True):
            passages += self._windows(text, cleaned, start, end, heading)
        return passages

    def ids(self, phrase: str) -> tuple[int, ...]:
        """The tokens of a short phrase; `fits` says whether the encoder can take them."""
        return tuple(self._tokenizer.encode(clean(phrase).text).ids)

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """The tokens of plain texts of any length, without the encoder's markers."""
        encodings = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def parts(self, text: str) -> list[tuple[int, ...]]:
        """A whole text's tokens, cut into the fewest equal parts that the encoder can take."""
        [tokens] = self.pieces([clean(text).text])
        size = math.ceil(len(tokens) / math.ceil(len(tokens) / self._limit)) if tokens else 1
        starts = range(0, len(tokens), size)
        return [(*self._opening, *tokens[i : i + size], *self._closing) for i in starts]

    @property
    def separator(self) -> int | None:
        """The token that ends the first half of a pair."""
        return self._middle[-1] if self._middle else None

    def pair(self, ids: Sequence[int], term: range) -> tuple[int, ...]:
        """A passage's tokens and then its term's, as in [CLS] sentence [SEP] term [SEP]."""
        return self._followed(ids, ids[term.start : term.stop])

    def pair_with(self, ids: Sequence[int], phrase: str) -> tuple[int, ...]:
        """The same with a phrase, such as a category's description, for the second half."""
        return self._followed(ids, self.pieces([phrase])[0][: self._limit])

    def _followed(self, ids: Sequence[int], second: Sequence[int]) -> tuple[int, ...]:
        return (*ids[: len(ids) - len(self._closing)], *self._middle, *second, *self._closing)

    def fits(self, ids: Sequence[int]) -> bool:
        return len(ids) <= self._limit + len(self._opening) + len(self._closing)

    def _windows(
        self, text: str, cleaned: Cleaned, start: int, end: int, heading: Heading | None
    ) -> Iterator[Passage]:
        tokens = self._tokens(cleaned.text, start, end)
        if not tokens:
            return
        lead: list[int] = []
        if heading and cleaned.text[start : start + len(heading)].title() != heading:
            [lead] = self.pieces([heading])
            del lead[self._limit // 4 :]
        sentence_start, sentence_end = cleaned.to_original(start, end)
        quality = [
            token.starts_word * (1 + (cleaned.text[before.end - 1] in _CLAUSE_ENDS))
            for before, token in zip([tokens[0], *tokens], tokens, strict=False)
        ]
        for window in cut_windows(quality, self._limit - len(lead)):
            part = tokens[window.start : window.stop]
            owned = range(
                cleaned.starts[tokens[window.own_start].start],
                cleaned.starts[tokens[window.own_stop].start]
                if window.own_stop < len(tokens)
                else sentence_end,
            )
            ids = (*self._opening, *lead, *(token.id for token in part), *self._closing)
            words = self._words(part, cleaned, len(self._opening) + len(lead))
            left = words[0].start if window.start else sentence_start
            right = words[-1].end if window.stop < len(tokens) else sentence_end
            yield Passage(Span.of(text, left, right), sentence_start, ids, words, owned)

    def _tokens(self, text: str, start: int, end: int) -> list[_Token]:
        encoding = self._tokenizer.encode(
            text[start:end].replace("\n", " "), add_special_tokens=False
        )
        tokens: list[_Token] = []
        last_word = None
        for token_id, (left, right), word in zip(
            encoding.ids, encoding.offsets, encoding.word_ids, strict=True
        ):
            left, right = start + left, start + right
            # Some tokenizers count the space before a word as part of it, or as a token.
            while left < right and text[left].isspace():
                left += 1
            if left == right:
                left = min(left, end - 1)
                right = left + 1
            # Others drop a combining accent from the token that it belongs to.
            while right < end and not text[right].isalnum() and is_word_character(text[right]):
                right += 1
            joined = bool(tokens) and (
                left < tokens[-1].end
                or (
                    word == last_word
                    and is_word_character(text[left])
                    and is_word_character(text[left - 1])
                )
            )
            tokens.append(_Token(token_id, left, right, not joined))
            last_word = word
        return tokens

    def _words(self, tokens: Sequence[_Token], cleaned: Cleaned, shift: int) -> tuple[Word, ...]:
        firsts = [i for i, token in enumerate(tokens) if token.starts_word or i == 0]
        words = []
        for first, stop in zip(firsts, [*firsts[1:], len(tokens)], strict=True):
            start, end = tokens[first].start, tokens[stop - 1].end
            text = cleaned.text[start:end]
            words.append(Word(first + shift, stop + shift, *cleaned.to_original(start, end), text))
        return tuple(words)
