"""Name what an opinion is about: from the vocabulary, or else in the opinion's own words."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from aspectra.analysis.readings import Offsets, Vectors
from aspectra.arrays import Floats, Ints, unit
from aspectra.model.manifest import OpinionRules
from aspectra.opinions import OVERALL
from aspectra.text.fillers import is_filler
from aspectra.text.passages import Passage, Word, whole_words
from aspectra.text.words import lower_words

_STEM_LETTERS = 5
_MOST_WORDS = 4


@dataclass(frozen=True)
class Topics:
    """`places` (V, D + 1) give the logits of the `names`."""

    names: Sequence[str]
    places: Floats
    rules: OpinionRules

    @cached_property
    def _spelt_with(self) -> Mapping[str, tuple[Ints, Floats]]:
        return _index(tuple(self.names))

    def of(
        self, vectors: Vectors, passage: Passage, aspect: Offsets | None, expression: Offsets | None
    ) -> str:
        rules = self.rules
        asked = vectors.topic + rules.topic_words * (vectors.aspect + vectors.expression)
        logits = self.places @ np.append(asked, np.float32(1))
        best, words = int(logits.argmax()), aspect or expression
        # "Great app" stays a bare verdict, though several topics have the word "app".
        if words is None or self.names[best] == OVERALL:
            return self.names[best]
        said = (word for span in (aspect, expression) if span for word in _words(passage, span))
        for stem in _stems(word.text for word in said):
            if stem in self._spelt_with:
                rows, shares = self._spelt_with[stem]
                logits[rows] += rules.topic_spelling * shares
        best = int(logits.argmax())
        name = self.names[best]
        likeness = unit(self.places[best, :-1]) @ (vectors.aspect if aspect else vectors.expression)
        if likeness >= rules.topic_likeness:
            return name
        if 1 / np.exp(logits - logits[best]).sum() >= rules.topic_doubt:
            return name
        return _own_words(passage, words) or name


def _words(passage: Passage, place: Offsets) -> Sequence[Word]:
    inside = passage.words_in(*place)
    return passage.words[inside.start : inside.stop]


def _stems(words: Iterable[str]) -> list[str]:
    """Each once. They are crude, but the same for "cancelled" and "cancellations"."""
    kept = (word.lower() for word in words if not is_filler(word))
    return [*dict.fromkeys(word.removesuffix("s")[:_STEM_LETTERS] for word in kept)]


@lru_cache(maxsize=4)
def _index(names: tuple[str, ...]) -> Mapping[str, tuple[Ints, Floats]]:
    """For each stem, the topics that have it, and its share of their words."""
    shares: dict[str, dict[int, float]] = defaultdict(dict)
    for row, name in enumerate(names):
        for stem in (stems := _stems(lower_words(name))):
            shares[stem][row] = 1 / len(stems)
    return {
        stem: (np.array([*own]), np.array([*own.values()], dtype=np.float32))
        for stem, own in shares.items()
    }


def _own_words(passage: Passage, place: Offsets) -> str | None:
    """None unless they are a few plain words."""
    words = [word.text.lower() for word in whole_words(_words(passage, place))]
    plain = all(any(map(str.isalpha, word)) for word in words)
    return " ".join(words) if plain and len(words) <= _MOST_WORDS else None
