"""Hold a model to what the format-1 model that it starts from says about lone sentences.

Feedback is most of what the new model reads, and would wear away what the old one knew of its own
domains. The old model's export is the teacher: a pass in int8 costs little beside a training step.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from aspectra.analysis.heads import mark_spans
from aspectra.nn.entities.embedding import ENTITY_WIDTH
from aspectra.training.data.items import IGNORED, Item
from aspectra.training.fit.answers import Layout, Reader
from aspectra.training.fit.distillation import category_divergence, divergence
from aspectra.training.fit.setup import Setup


def is_retained(item: Item) -> bool:
    """Feedback is left to its own labels, which differ from the old model's on purpose."""
    return len(item.sentences) == 1 and all(each.topic == IGNORED for each in item.candidates)


class Retention:
    def __init__(self, setup: Setup, student: Reader) -> None:
        assert setup.elder is not None
        self._elder, self._student, self._recipe = setup.elder, student, setup.recipe
        # Its `general` put what it did not know under some category, which is to be unlearned.
        self._schemes = {
            index: scheme
            for index, info in enumerate(setup.schemes)
            if (scheme := self._elder.schemes.get(info.name)) and info.name != "general"
        }

    def losses(self, batch: Sequence[Item], states: Tensor) -> Iterator[Tensor]:
        rows = [row for row, item in enumerate(batch) if is_retained(item)]
        items = [batch[row] for row in rows]
        if not any(item.candidates or item.schemes for item in items):
            return
        states, weight, run = states[rows], self._recipe.distil.weight, self._elder.runner.run
        states = states[:, : max(len(item.ids) for item in items)]
        theirs = [self._elder.encode(item.ids) for item in items]
        layout, tags = Layout(items, states.device), states.new_zeros(*states.shape[:2], 3)
        for row, own in enumerate(theirs):
            tags[row, : own.shape[1]] = torch.from_numpy(run("tagger", states=own)[0][0])
        gaps = divergence(self._student.network.parts["tagger"](states), tags)
        yield weight * self._recipe.terms.tagger_weight * (gaps * layout.starts_word).sum()

        if len(terms := layout.terms(tags)):
            logits = []
            for row, first, stop in terms.tolist():
                spans = mark_spans([range(first, stop)], theirs[row])
                unlinked = np.zeros((1, ENTITY_WIDTH), dtype=np.float32)
                logits += run("polarity", states=theirs[row], spans=spans, entities=unlinked)
            target = torch.from_numpy(np.concatenate(logits)).to(states.device)
            gaps = divergence(self._student.term_polarity(states, terms), target)
            yield weight * self._recipe.terms.polarity_weight * gaps.sum()

        known = [[index for index in item.schemes if index in self._schemes] for item in items]
        asked = [(row, own[0]) for row, own in enumerate(known) if own]
        sentences = layout.sentences[[row for row, _ in asked]]
        kinds = [(index, False) for _, index in asked]
        for chosen, presence, polarity, real in self._student.sentences(states, sentences, kinds):
            present, felt = torch.zeros_like(presence), torch.zeros_like(polarity)
            for place, (row, index) in enumerate(asked[i] for i in chosen):
                queries, adjacency = self._schemes[index].queries, self._schemes[index].adjacency
                assert queries is not None
                assert adjacency is not None
                said = run("categories", states=theirs[row], queries=queries, adjacency=adjacency)
                present[place, : len(queries)] = torch.from_numpy(said[0][0])
                felt[place, : len(queries)] = torch.from_numpy(said[1][0])
            gaps = category_divergence(presence, polarity, present, felt)
            yield weight * self._recipe.categories.weight * (gaps * real).sum()
