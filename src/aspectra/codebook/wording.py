"""Find an analyst's phrases in English text, in any inflection."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

# A word, as in "doesn't" or "C++", or a symbol, such as "$" or an emoji.
_WORD = re.compile(
    r"[^\W_](?:[^\W_]|[\u0300-\u036f]|['\u2019](?=[^\W_]))*+(?:[+#]++(?!\w))?"
    r"|[^\w\s.,;:!?'\"()\[\]/\-\u2010-\u2027\ufe0f]"
)
_APOSTROPHES = str.maketrans("", "", "'\u2019")
_FINAL_S = re.compile(r"\w{2,}s\b")
_SHORTEST_GERUND = len("rating")


class Word(NamedTuple):
    """`key` is the word at `start:end` without capitals or apostrophes."""

    key: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    return [
        Word(
            unicodedata.normalize("NFC", match[0].casefold().translate(_APOSTROPHES)), *match.span()
        )
        for match in _WORD.finditer(text)
    ]


@lru_cache(maxsize=50_000)
def topic_key(topic: str) -> str:
    """What "App crashes" and "app crash" share."""
    plain = " ".join(word.key for word in words_of(topic))
    return _FINAL_S.sub(lambda match: lemma(match[0]), plain)


def lemma(word: str) -> str:
    """The dictionary's form of a word in lower case: "freeze" for "froze"."""
    from simplemma import lemmatize  # it takes a while to load, and most runs have no codebook

    return lemmatize(word, "en").casefold()


@lru_cache(maxsize=50_000)
def _forms(word: str) -> frozenset[str]:
    """Two words are inflections of one another if they share one of these."""
    forms = {word, lemma(word)}
    # The dictionary takes "billing" for a noun in its own right, but knows "billed".
    if word.endswith("ing") and len(word) >= _SHORTEST_GERUND and word != "evening":
        forms.add(lemma(word.removesuffix("ing") + "ed"))
    return frozenset(forms)


class Phrasebook(Generic[T]):
    """Phrases, each of which stands for a value."""

    def __init__(self, phrases: Iterable[tuple[str, T]]) -> None:
        self._by_first: dict[str, list[tuple[tuple[str, ...], T]]] = defaultdict(list)
        for phrase, value in phrases:
            keys = tuple(word.key for word in words_of(phrase))
            for spelling in dict.fromkeys([keys, ("".join(keys),)]):  # "wi-fi" finds "wifi"
                for form in _forms(spelling[0]):
                    self._by_first[form].append((spelling[1:], value))

    def __bool__(self) -> bool:
        return bool(self._by_first)

    def find(self, text: str) -> Iterator[tuple[int, int, T]]:
        """The start, end and value of each occurrence, which may be given more than once."""
        words = words_of(text)
        for index, word in enumerate(words):
            yield from self._from(word, words, index + 1)
            if text[word.end : word.end + 1] == "-" and index + 1 < len(words):
                after = words[index + 1]  # and "wifi" finds "wi-fi"
                yield from self._from(
                    Word(word.key + after.key, word.start, after.end), words, index + 2
                )

    def _from(self, first: Word, words: Sequence[Word], after: int) -> Iterator[tuple[int, int, T]]:
        for form in _forms(first.key):
            for rest, value in self._by_first.get(form, ()):
                following = words[after : after + len(rest)]
                if len(following) == len(rest) and all(
                    _forms(key) & _forms(word.key)
                    for key, word in zip(rest, following, strict=True)
                ):
                    yield first.start, (following[-1] if rest else first).end, value
