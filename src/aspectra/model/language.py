"""Tell a text's language, and whether it is the one that a model was trained on."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any, NamedTuple

from aspectra.model.manifest import Language
from aspectra.text.language_names import LANGUAGE_NAMES, language_code
from aspectra.text.markup import clean
from aspectra.text.words import lower_words

_COMMON_WORDS = 1000
_JUDGED_CHARACTERS = 1000
_FEWEST_WORDS = 3
_SHORT_WORDS = 5
# A language's thousand commonest words make up over half of the letters in its reviews. Other
# languages share a few short ones. Letters are counted because some scripts have no spaces.
_FAMILIAR_SHARE = 0.25
_FAMILIAR_SHARE_IF_SHORT = 0.15
# To be foreign, a text must be this unlikely in the model's language, and this likely in another.
_UNLIKELY = 0.01
_LIKELY = 0.3
_NOT_WORDS = re.compile(r"(?<!\S)\S*?(?:://|www\.|@)\S*")
_LAST_LATIN = "\u02ff"
_loading = threading.Lock()


def learn_language(name: str | None, texts: Iterable[str]) -> Language:
    """A small training set shows too little of its language, and gives no words to go by."""
    counts = Counter(word for text in texts for word in lower_words(text))
    if len(counts) < 2 * _COMMON_WORDS:
        return Language(name=name)
    return Language(name=name, common_words=tuple(w for w, _ in counts.most_common(_COMMON_WORDS)))


class Verdict(NamedTuple):
    language: str | None = None
    is_foreign: bool = False


class LanguageCheck:
    """Judges texts for one model. A model whose language is not known takes every text."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._common = frozenset(language.common_words)

    @cached_property
    def own(self) -> str | None:
        """The code of the model's language: by its name, or without one, by its common words."""
        if self._language.name or not self._common:
            return language_code(self._language.name)
        return next(iter(_probabilities(" ".join(self._language.common_words))))

    def judge(self, text: str) -> Verdict:
        if self.own is None:
            return Verdict()
        start = text[:_JUDGED_CHARACTERS]
        # The identifier takes a second to load, so the common words are asked first.
        if verdict := self._plain_verdict(start):
            return verdict
        start = _NOT_WORDS.sub(" ", unicodedata.normalize("NFKC", clean(start).text))
        if verdict := self._plain_verdict(start):
            return verdict
        probabilities = _probabilities(start.lower())
        best, probability = next(iter(probabilities.items()))
        if probability >= _LIKELY and probabilities[self.own] < _UNLIKELY:
            return Verdict(best, is_foreign=True)
        return Verdict(best if best == self.own else None)

    def _plain_verdict(self, text: str) -> Verdict | None:
        """For a text that is too short to tell, or is plainly in the model's language."""
        words = lower_words(text)
        # Another script tells more by a letter than ours does by a word.
        size = sum(len(word) if word[0] > _LAST_LATIN else 1 for word in words)
        accented = not all(word.isascii() for word in words)
        if size + accented < _FEWEST_WORDS:
            return Verdict()
        familiar = sum(len(word) for word in words if word in self._common) / sum(map(len, words))
        enough = _FAMILIAR_SHARE if size > _SHORT_WORDS else _FAMILIAR_SHARE_IF_SHORT
        return Verdict(self.own) if familiar >= enough else None


def _probabilities(text: str) -> dict[str, float]:
    """By language, the likeliest first."""
    with _loading:
        identifier = _identifier()
    return dict(identifier.rank(text))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Its rarer languages, such as Nigerian Pidgin, would claim misspelt English.
    identifier.set_languages(LANGUAGE_NAMES)
    return identifier
