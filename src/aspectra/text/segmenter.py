"""Turn texts into the excerpts that the encoder reads: the first stage of an analysis."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from tokenizers import Encoding, Tokenizer

from aspectra.opinions import Span
from aspectra.text.language_names import language_code
from aspectra.text.markup import Cleaned, clean
from aspectra.text.passages import Excerpt, Passage, Word
from aspectra.text.pros_cons import Heading, headings_over
from aspectra.text.sentences import split_sentences
from aspectra.text.typed import respell
from aspectra.text.windows import Window, cut_windows
from aspectra.text.words import is_word_character

_CLAUSE_ENDS = frozenset(",;:.!?")


class Sentence(NamedTuple):
    """A stretch of a cleaned text, and the heading that it stands under."""

    start: int
    end: int
    heading: Heading | None


class Draft(NamedTuple):
    """A text that is split into sentences, and not yet tokenised."""

    text: str
    cleaned: Cleaned
    sentences: list[Sentence]


class _Tokens(NamedTuple):
    """A sentence's tokens, with their offsets in the cleaned text. `lead` is its heading's."""

    sentence: Sentence
    lead: list[int]
    ids: list[int]
    starts: list[int]
    ends: list[int]
    starts_word: list[bool]


_Piece = tuple[_Tokens, Window]


class Segmenter:
    """Cleans, splits, tokenises and windows text in the same way for training and analysis.

    With `context`, as many of a text's sentences as fit share an encoder pass, and emoji, hashtags
    and the like are spelt out. Without it, each sentence is read alone, as it was typed. `language`
    is the name of the one by whose rules sentences end; the default is English.
    """

    def __init__(
        self,
        tokenizer_json: str,
        *,
        max_tokens: int,
        context: bool = False,
        language: str | None = None,
    ) -> None:
        self.context = context
        self._language = language_code(language) or "en"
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

    def split(
        self, text: str, *, unbroken: Sequence[tuple[int, int]] = (), heading: Heading | None = None
    ) -> Draft:
        """No sentence ends inside one of the `unbroken` stretches. `heading` is over the text."""
        cleaned = respell(clean(text)) if self.context else clean(text)
        protected = [cleaned.from_original(start, end) for start, end in unbroken]
        found = split_sentences(cleaned.text, unbroken=protected, language=self._language)
        if heading == "Suggestions:" and not self.context:
            heading = "Cons:"  # such a model knows no requests
        headed = zip(found, headings_over(cleaned.text, found), strict=True)
        return Draft(text, cleaned, [Sentence(*span, own or heading) for span, own in headed])

    def segment(self, drafts: Sequence[Draft]) -> list[list[Excerpt]]:
        """Each draft's excerpts. The tokens of an item in a list start with its heading's."""
        texts = [
            draft.cleaned.text[start:end].replace("\n", " ")
            for draft in drafts
            for start, end, _ in draft.sentences
        ]
        encodings = iter(self._tokenizer.encode_batch(texts, add_special_tokens=False))
        segmented = []
        for draft in drafts:
            text = draft.cleaned.text
            sentences = [self._tokens(text, each, next(encodings)) for each in draft.sentences]
            packs = self._packs(text, [tokens for tokens in sentences if tokens.ids])
            segmented.append([self._excerpt(draft, pack) for pack in packs])
        return segmented

    def excerpts(self, text: str, *, unbroken: Sequence[tuple[int, int]] = ()) -> list[Excerpt]:
        return self.segment([self.split(text, unbroken=unbroken)])[0]

    def passages(self, text: str, *, unbroken: Sequence[tuple[int, int]] = ()) -> list[Passage]:
        return [*chain.from_iterable(self.excerpts(text, unbroken=unbroken))]

    def ids(self, phrase: str) -> tuple[int, ...]:
        """The tokens of a short phrase; `fits` says whether the encoder can take them."""
        return tuple(self._tokenizer.encode(clean(phrase).text).ids)

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """The tokens of plain texts of any length, without the encoder's markers."""
        encodings = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def phrases(self, texts: Sequence[str]) -> list[tuple[int, ...]]:
        """The passes for plain phrases, of which only as much is kept as fits."""
        return list(map(self.alone, self.pieces(texts)))

    def alone(self, tokens: Sequence[int]) -> tuple[int, ...]:
        """Some tokens between the encoder's markers."""
        return (*self._opening, *tokens[: self._limit], *self._closing)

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

    def _tokens(self, text: str, sentence: Sentence, encoding: Encoding) -> _Tokens:
        start, end, heading = sentence
        lead: list[int] = []
        if heading and text[start : start + len(heading)].title() != heading:
            lead = self.pieces([heading])[0][: self._limit // 4]
        tokens = _Tokens(sentence, lead, encoding.ids, [], [], [])
        has_marks = not text[start:end].isascii()
        last_word, last_end = None, -1
        for (left, right), word in zip(encoding.offsets, encoding.word_ids, strict=True):
            left, right = start + left, start + right
            # Some tokenizers count the space before a word as part of it, or as a token.
            while left < right and text[left].isspace():
                left += 1
            if left == right:
                left = min(left, end - 1)
                right = left + 1
            # Others drop a combining accent from the token that it belongs to.
            while has_marks and right < end and _is_mark(text[right]):
                right += 1
            joined = left < last_end or (
                word == last_word
                and last_end >= 0
                and is_word_character(text[left])
                and is_word_character(text[left - 1])
            )
            tokens.starts.append(left)
            tokens.ends.append(right)
            tokens.starts_word.append(not joined)
            last_word, last_end = word, right
        return tokens

    def _packs(self, text: str, sentences: Sequence[_Tokens]) -> Iterator[list[_Piece]]:
        """What each pass reads: whole sentences in about equal shares, or one long one's window."""
        total = sum(len(tokens.lead) + len(tokens.ids) for tokens in sentences)
        share = total / max(math.ceil(total / self._limit), 1) if self.context else 0
        pack: list[_Piece] = []
        filled = 0
        for tokens in sentences:
            count = len(tokens.ids)
            size = len(tokens.lead) + count
            if pack and (filled >= share or filled + size > self._limit):
                yield pack
                pack, filled = [], 0
            if size <= self._limit:
                pack.append((tokens, Window(0, 0, count, count)))
                filled += size
                continue
            quality = [
                starts_word * (1 + (text[before - 1] in _CLAUSE_ENDS))
                for before, starts_word in zip(
                    [tokens.ends[0], *tokens.ends], tokens.starts_word, strict=False
                )
            ]
            for window in cut_windows(quality, self._limit - len(tokens.lead)):
                yield [(tokens, window)]
        if pack:
            yield pack

    def _excerpt(self, draft: Draft, pack: Sequence[_Piece]) -> Excerpt:
        ids, places = [*self._opening], []
        for tokens, window in pack:
            start = len(ids)
            ids += tokens.lead + tokens.ids[window.start : window.stop]
            places.append(range(start, len(ids)))
        shared = (*ids, *self._closing)
        return tuple(
            _passage(draft, *piece, shared, place)
            for piece, place in zip(pack, places, strict=True)
        )


def _is_mark(character: str) -> bool:
    return not character.isalnum() and is_word_character(character)


def _passage(
    draft: Draft, tokens: _Tokens, window: Window, ids: tuple[int, ...], place: range
) -> Passage:
    text, cleaned, _ = draft
    plain, starts, ends = cleaned.text, cleaned.starts, cleaned.ends
    shift = place.stop - window.stop
    firsts = [window.start]
    firsts += [i for i in range(window.start + 1, window.stop) if tokens.starts_word[i]]
    words = []
    for first, stop in zip(firsts, [*firsts[1:], window.stop], strict=True):
        start, end = tokens.starts[first], tokens.ends[stop - 1]
        words.append(
            Word(first + shift, stop + shift, starts[start], ends[end - 1], plain[start:end])
        )
    count = len(tokens.ids)
    sentence_start, sentence_end = cleaned.to_original(tokens.sentence.start, tokens.sentence.end)
    owned = range(
        starts[tokens.starts[window.own_start]],
        starts[tokens.starts[window.own_stop]] if window.own_stop < count else sentence_end,
    )
    left = words[0].start if window.start else sentence_start
    right = words[-1].end if window.stop < count else sentence_end
    return Passage(Span.of(text, left, right), sentence_start, ids, tuple(words), owned, place)
