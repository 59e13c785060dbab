"""Name what an opinion is about: from the vocabulary, or else in the opinion's own words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aspectra.analysis.decoding.claims import Claim
from aspectra.analysis.decoding.shared_words import SharedWords, shared_words, words_at
from aspectra.analysis.readings import Offsets, Vectors
from aspectra.arrays import Floats
from aspectra.model.manifest import OpinionRules
from aspectra.opinions import OVERALL
from aspectra.text.fillers import is_filler
from aspectra.text.passages import Passage, whole_words

_MOST_WORDS = 4
# For a larger product, BLAS would start threads, which then spin on the encoder's cores.
_BLOCK, _AT_ONCE = 32, 24


@dataclass(frozen=True)
class Topics:
    """`places` (V, D + 1) give the logits of the `names`."""

    names: Sequence[str]
    places: Floats
    rules: OpinionRules

    @cached_property
    def _shared(self) -> SharedWords:
        return shared_words(tuple(self.names), split=False)

    def name(self, claims: Sequence[tuple[Claim, Passage]]) -> None:
        """Fill in their topics."""
        for start in range(0, len(claims), _AT_ONCE):
            some = claims[start : start + _AT_ONCE]
            vectors = [claim.vectors for claim, _ in some if claim.vectors]
            for (claim, passage), own, logits in zip(
                some, vectors, self._logits(vectors), strict=True
            ):
                claim.topic = self.of(own, passage, claim.subject[0], claim.expression, logits)

    def _logits(self, vectors: Sequence[Vectors]) -> Floats:
        """(k, V)"""
        topic, _, aspect, expression = np.array(vectors).transpose(1, 2, 0)
        asked = np.ones((len(topic) + 1, len(vectors)), dtype=np.float32)
        asked[:-1] = topic + self.rules.topic_words * (aspect + expression)
        blocked = len(self.places) // _BLOCK * _BLOCK
        blocks = self.places[:blocked].reshape(-1, _BLOCK, len(asked)) @ asked
        rest = self.places[blocked:] @ asked
        return np.concatenate([blocks.reshape(-1, len(vectors)), rest]).T.copy()

    def of(
        self,
        vectors: Vectors,
        passage: Passage,
        aspect: Offsets | None,
        expression: Offsets | None,
        logits: Floats | None = None,
    ) -> str:
        """One opinion's topic. `logits` are its own, if they are known already."""
        logits = self._logits([vectors])[0] if logits is None else logits
        rules = self.rules
        best, words = int(logits.argmax()), aspect or expression
        # "Great app" stays a bare verdict, though several topics have the word "app".
        if words is None or self.names[best] == OVERALL:
            return self.names[best]
        logits += rules.topic_spelling * self._shared.of(words_at(passage, (aspect, expression)))
        best = int(logits.argmax())
        name = self.names[best]
        place, own = self.places[best, :-1], vectors.aspect if aspect else vectors.expression
        if place @ own >= rules.topic_likeness * math.sqrt(place @ place):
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
