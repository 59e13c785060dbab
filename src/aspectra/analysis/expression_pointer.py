"""Point at the words that carry each opinion of a format-1 model, once it is decided."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from aspectra.analysis.decoding.claims import Claim
from aspectra.analysis.heads import mark_spans
from aspectra.analysis.readings import Reading
from aspectra.arrays import Floats, softmax
from aspectra.model.model import Model, Scheme
from aspectra.text.passages import Word, whole_words

_LONGEST = 12
# Training teaches "none" only for opinions, and a merely mentioned term is no opinion. So an
# answer must also be likely.
_FAINTEST = 0.1
_ONE_HOT = np.eye(3, dtype=np.float32)


def point_at_expressions(
    model: Model, scheme: Scheme | None, reading: Reading, claims: Sequence[Claim]
) -> None:
    """Fill in the expression of each claim that has one."""
    passage, states = reading.passage, reading.states
    if not claims or states is None or not (words := whole_words(passage.words)):
        return
    terms = [passage.tokens_at(c.term.start, c.term.end) if c.term else range(0) for c in claims]
    keys = np.zeros((len(claims), states.shape[2]), dtype=np.float32)
    for key, claim in zip(keys, claims, strict=True):
        if scheme and scheme.queries is not None and claim.category:
            key[:] = scheme.queries[claim.category.index, : len(key)]
    [logits] = model.runner.run(
        "expression",
        states=states,
        spans=mark_spans(terms, states),
        keys=keys,
        polarities=_ONE_HOT.take([claim.best for claim in claims], axis=0),
    )
    found = best_stretches(softmax(logits.transpose(0, 2, 1)), words)
    for claim, stretch in zip(claims, found, strict=True):
        claim.expression = stretch


def best_stretches(ends: Floats, words: Sequence[Word]) -> list[tuple[int, int] | None]:
    """The likeliest run of whole words, from first- and last-token probabilities (k, 2, n)."""
    firsts = ends[:, 0].take([word.first for word in words], axis=1)[:, :, None]
    lasts = ends[:, 1].take([word.stop - 1 for word in words], axis=1)[:, None]
    joint = (firsts * lasts * _allowed(len(words))).reshape(len(ends), -1)
    floors = np.maximum(ends[:, 0, 0] * ends[:, 1, 0], _FAINTEST)
    return [
        (words[best // len(words)].start, words[best % len(words)].end)
        if row[best] > floor
        else None
        for row, best, floor in zip(joint, joint.argmax(axis=1).tolist(), floors, strict=True)
    ]


@lru_cache(maxsize=128)
def _allowed(words: int) -> Floats:
    """Ones where a first word (the row) and a last (the column) may make an expression."""
    return np.triu(np.tri(words, k=_LONGEST - 1, dtype=np.float32))
