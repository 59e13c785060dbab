"""The words that an opinion shares with a topic's name or a category's description.

A small encoder places a rare word only roughly, so meeting the very same word is evidence too.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from aspectra.analysis.readings import Offsets
from aspectra.arrays import Floats, Ints
from aspectra.model.model import Scheme
from aspectra.text.fillers import is_filler
from aspectra.text.passages import Passage
from aspectra.text.words import lower_words

_STEM_LETTERS = 5


class SharedWords:
    """A stem counts for its share of a name's stems or, with `split`, is split among the names."""

    def __init__(self, names: Sequence[str], *, split: bool) -> None:
        self._count = len(names)
        shares: dict[str, dict[int, float]] = defaultdict(dict)
        for row, name in enumerate(names):
            for stem in (stems := _stems(name)):
                shares[stem][row] = 1 / len(stems)
        self._having: Mapping[str, tuple[Ints, Floats]] = {
            stem: (
                np.array([*own]),
                np.array([1 / len(own)] if split else [*own.values()], dtype=np.float32),
            )
            for stem, own in shares.items()
        }

    def of(self, said: str) -> Floats:
        """How much of each name is in these words."""
        found = np.zeros(self._count, dtype=np.float32)
        for stem in _stems(said):
            if stem in self._having:
                rows, shares = self._having[stem]
                found[rows] += shares
        return found


shared_words = lru_cache(maxsize=32)(SharedWords)


def spelling_bonus(scheme: Scheme, opinions: Iterable[str]) -> Floats:
    """What each opinion's words add to the logits of the scheme's categories: (n, m)."""
    info = scheme.info
    shared = shared_words(tuple(f"{c.label} {c.description}" for c in info.categories), split=True)
    found = np.array([*map(shared.of, opinions)], dtype=np.float32)
    weight = info.filing.spelling if info.filing else 0.0
    return weight * found.reshape(-1, len(info.categories))


def words_at(passage: Passage, places: Iterable[Offsets | None]) -> str:
    """Without their markup."""
    inside = (passage.words_in(*place) for place in places if place)
    return " ".join(passage.words[i].text for each in inside for i in each)


def _stems(text: str) -> list[str]:
    """Each once. They are crude, but the same for "cancelled" and "cancellations"."""
    kept = (word for word in lower_words(text) if len(word) > 1 and not is_filler(word))
    return [*dict.fromkeys(word.removesuffix("s")[:_STEM_LETTERS] for word in kept)]
