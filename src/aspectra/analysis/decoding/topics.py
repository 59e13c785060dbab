"""Name what an opinion is about: from the vocabulary, or else in the opinion's own words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aspectra.analysis.decoding.shared_words import SharedWords, shared_words, words_at
from aspectra.analysis.readings import Offsets, Vectors
from aspectra.arrays import Floats, unit
from aspectra.model.manifest import OpinionRules
from aspectra.opinions import OVERALL
from aspectra.text.fillers import is_filler
from aspectra.text.passages import Passage, whole_words

_MOST_WORDS = 4


@dataclass(frozen=True)
class Topics:
    """`places` (V, D + 1) give the logits of the `names`."""

    names: Sequence[str]
    places: Floats
    rules: OpinionRules

    @cached_property
    def _shared(self) -> SharedWords:
        return shared_words(tuple(self.names), split=False)

    def of(
        self, vectors: Vectors, passage: Passage, aspect: Offsets | None, expression: Offsets | None
    ) -> str:
        rules = self.rules
        asked = vectors.topic + rules.topic_words * (vectors.aspect + vectors.expression)
        # With `@`, BLAS would start threads, which then spin on the cores that the encoder needs.
        logits = np.einsum("vd,d->v", self.places, np.append(asked, np.float32(1)))
        best, words = int(logits.argmax()), aspect or expression
        # "Great app" stays a bare verdict, though several topics have the word "app".
        if words is None or self.names[best] == OVERALL:
            return self.names[best]
        logits += rules.topic_spelling * self._shared.of(words_at(passage, (aspect, expression)))
        best = int(logits.argmax())
        name = self.names[best]
        likeness = unit(self.places[best, :-1]) @ (vectors.aspect if aspect else vectors.expression)
        if likeness >= rules.topic_likeness:
            return name
        if 1 / np.exp(logits - logits[best]).sum() >= rules.topic_doubt:
            return name
        return _own_words(passage, words) or name


def _own_words(passage: Passage, place: Offsets) -> str | None:
    """None unless they are a few plain words, and no fragment such as "give me a"."""
    inside = passage.words_in(*place)
    words = [word.text.lower() for word in whole_words(passage.words[inside.start : inside.stop])]
    plain = all(any(map(str.isalpha, word)) for word in words)
    if not (plain and 0 < len(words) <= _MOST_WORDS):
        return None
    loose = words[0] == "please" or words[-1].endswith(("n't", "n\u2019t"))
    return None if loose or is_filler(words[0]) or is_filler(words[-1]) else " ".join(words)
