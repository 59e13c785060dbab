"""Name what an opinion is about: from the vocabulary, or else in the opinion's own words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aspectra.analysis.readings import Offsets, Vectors
from aspectra.arrays import Floats, unit
from aspectra.model.manifest import OpinionRules
from aspectra.opinions import OVERALL
from aspectra.text.passages import Passage, whole_words

_MOST_WORDS = 4


@dataclass(frozen=True)
class Topics:
    """`places` (V, D + 1) give the logits of the `names`."""

    names: Sequence[str]
    places: Floats
    rules: OpinionRules

    def of(
        self, vectors: Vectors, passage: Passage, aspect: Offsets | None, expression: Offsets | None
    ) -> str:
        asked = np.append(vectors.topic + self.rules.topic_words * vectors.aspect, np.float32(1))
        logits = self.places @ asked
        best = int(logits.argmax())
        name, words = self.names[best], aspect or expression
        if words is None or name == OVERALL:
            return name
        likeness = unit(self.places[best, :-1]) @ (vectors.aspect if aspect else vectors.expression)
        if likeness >= self.rules.topic_likeness:
            return name
        if 1 / np.exp(logits - logits[best]).sum() >= self.rules.topic_doubt:
            return name
        return _own_words(passage, words) or name


def _own_words(passage: Passage, place: Offsets) -> str | None:
    """None unless they are a few plain words."""
    inside = passage.words_in(*place)
    words = [word.text.lower() for word in whole_words(passage.words[inside.start : inside.stop])]
    plain = all(any(map(str.isalpha, word)) for word in words)
    return " ".join(words) if plain and len(words) <= _MOST_WORDS else None
