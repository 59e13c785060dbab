"""Notice text that is not in the language that a model was trained on."""

from collections import Counter
from collections.abc import Iterable

from aspectra.model.manifest import Language
from aspectra.text.words import lower_words

_COMMON_WORDS = 1000
# A language's thousand commonest words make up over half of the letters in its reviews. Other
# languages share a few short ones. Letters are counted because some scripts have no spaces.
_FAMILIAR_SHARE = 0.2
_ENOUGH_LETTERS = 30
_FOREIGN_TEXTS = 0.2


def learn_language(name: str | None, texts: Iterable[str]) -> Language:
    """A small training set shows too little of its language, and gives no words to go by."""
    counts = Counter(word for text in texts for word in lower_words(text))
    if len(counts) < 2 * _COMMON_WORDS:
        return Language(name=name)
    return Language(name=name, common_words=tuple(w for w, _ in counts.most_common(_COMMON_WORDS)))


class LanguageCheck:
    """Counts the texts that are long enough to judge, and the foreign ones among them."""

    def __init__(self, language: Language) -> None:
        self._name = language.name or "the language of its training data"
        self._common = frozenset(language.common_words)
        self.judged = 0
        self.foreign = 0

    def add(self, text: str) -> None:
        words = lower_words(text[:1000])
        letters = sum(map(len, words))
        if self._common and letters >= _ENOUGH_LETTERS:
            familiar = sum(len(word) for word in words if word in self._common)
            self.judged += 1
            self.foreign += familiar < _FAMILIAR_SHARE * letters

    def warning(self) -> str | None:
        if self.foreign <= _FOREIGN_TEXTS * self.judged:
            return None
        return (
            f"The text seems to be in another language ({self.foreign:,} of {self.judged:,} "
            f"checked). The model reads only {self._name}, so these results are unreliable. "
            "Translate the text, or train a model on its language."
        )
