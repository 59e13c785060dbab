"""Keep the encoder's general sense: teach it where the frozen space puts any few words.

Fine-tuning alone pulls the space towards the training schemes, and a user's categories are others.
"""

import math
import random
from collections.abc import Sequence

import torch
from torch import Tensor

from aspectra.nn.heads.opinion import OpinionHead, span_means
from aspectra.training.data.batches import pad_ids
from aspectra.training.data.items import IN_WORD, STARTS_WORD, Item
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.space import Space, whole_pieces

_LENGTHS = (1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 7, 10)
_MOST_TOKENS = 20
_IN_CONTEXT_WEIGHT = 0.6
_LISTS = 20_000


class Phrases:
    def __init__(self, setup: Setup, space: Space) -> None:
        subjects, chance = setup.prepared.subjects, random.Random(0)
        assert subjects is not None
        self._network, self._base, self._space = setup.network, setup.base, space
        self._share = setup.recipe.opinions.phrase_share
        names = [*subjects.vocabulary, *subjects.spellings]
        names += [c.description for scheme in setup.schemes for c in scheme.categories]
        names += [each for t in subjects.themes for each in (*t.names, *t.descriptions)]
        words = whole_pieces(setup.base)
        lists = [
            _list(chance.choices([names, words], k=4), chance)
            for _ in range(min(_LISTS, 10 * len(names)))
        ]
        pieces = setup.base.segmenter.pieces
        self._pools = [pieces(names), pieces(words), pieces(words), pieces(lists)]

    def loss(self, batch: Sequence[Item], states: Tensor) -> Tensor:
        """On a stretch of some items, alone and in its place, and on as many other phrases."""
        chance = random.Random(int(torch.randint(2**31, ())))
        chosen = chance.sample(range(len(batch)), math.ceil(self._share * len(batch)))
        spans = [(row, *_stretch(batch[row], chance)) for row in chosen]
        rows = [batch[row].ids[first:stop] for row, first, stop in spans]
        others = [chance.choice(chance.choice(self._pools)) for _ in chosen]
        passes = [self._base.segmenter.alone(each[:_MOST_TOKENS]) for each in (*rows, *others)]
        ids, mask = (each.to(states.device) for each in pad_ids(passes, self._base.pad_id))
        target, parts = self._space.of_ids(ids, mask), self._network.parts
        alone = parts["phrase"](parts["encoder"](ids, mask), mask)
        head = parts["opinion"]
        assert isinstance(head, OpinionHead)
        in_place = head.words(span_means(states, *torch.tensor(spans, device=states.device).T))
        gaps = (1 - (each * target[: len(each)]).sum(dim=-1) for each in (alone, in_place))
        total: Tensor = next(gaps).sum() + _IN_CONTEXT_WEIGHT * next(gaps).sum()
        # Fewer phrases are noisier, so they make up for only part of their number.
        return total / math.sqrt(self._share)


def _list(pools: Sequence[Sequence[str]], chance: random.Random) -> str:
    """As categories are named and described: "a & b", or "a: b, c and d"."""
    a, b, c, d = map(chance.choice, pools)
    forms = [f"{a} & {b}", f"{a} and {b}", f"the {a}", f"{a}: {b}, {c} and {d}", f"{a}: {b} of {c}"]
    return chance.choice(forms)


def _stretch(item: Item, chance: random.Random) -> tuple[int, int]:
    """The first token and the stop of a labelled term or expression, or of any few words."""
    if item.candidates and chance.random() < 0.4:
        spans = chance.choice(item.candidates).spans
        first, stop = spans[2:4] if spans[3] else spans[:2]
        if 0 < stop - first <= _MOST_TOKENS:
            return first, stop
    starts = [i for i in chance.choice(item.sentences) if item.shape[i] == STARTS_WORD]
    place = chance.randrange(len(starts))
    stop = starts[min(place + chance.choice(_LENGTHS), len(starts)) - 1] + 1
    while stop < len(item.shape) and item.shape[stop] == IN_WORD:
        stop += 1
    return starts[place], min(stop, starts[place] + _MOST_TOKENS)
