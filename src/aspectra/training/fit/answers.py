"""Ask a network that finds expressions about a whole batch at once, as tensors.

Shapes: b passes of n tokens, s sentences, k candidates, c categories in all the schemes together.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from aspectra.analysis.decoding.terms import BEGIN, INSIDE, OUTSIDE
from aspectra.analysis.readings import NO_CATEGORY
from aspectra.model.manifest import Filing
from aspectra.nn.entities.embedding import ENTITY_WIDTH
from aspectra.nn.heads.opinion import span_means
from aspectra.nn.network import Network
from aspectra.training.data.batches import pad
from aspectra.training.data.items import NO_WORD, STARTS_WORD, Item

# A little under what analysis asks, so that the heads also meet the doubtful stretches.
_MARKED = 0.35
_MOST_CANDIDATES_AN_ITEM = 40
_FAR = -1e4
# Schemes of up to this many categories are padded to one size, apart from the larger ones.
_SMALL_SCHEME = 20


class Layout:
    """Where a batch's words and sentences are. `sentences` (s, 3) has the pass, first and stop."""

    def __init__(self, batch: Sequence[Item], device: torch.device) -> None:
        shape = pad([item.shape for item in batch], NO_WORD).to(device)
        self.in_word, self.starts_word = shape != NO_WORD, shape == STARTS_WORD
        listed = [(row, s.start, s.stop) for row, item in enumerate(batch) for s in item.sentences]
        self.sentences = torch.tensor(listed, device=device)
        self._opens = torch.zeros_like(self.in_word)
        self._opens[self.sentences[:, 0], self.sentences[:, 1]] = True
        self._sentence_of = (self._opens.flatten().cumsum(dim=0) - 1).view_as(shape)
        places = torch.arange(shape.shape[1], device=device)
        self._word_start = (places * self.starts_word).cummax(dim=1).values

    @torch.no_grad()
    def candidates(self, term_tags: Tensor, expression_tags: Tensor) -> Tensor:
        """(k, 7): each tagged expression or none, with each term of its sentence or none."""
        (said, said_in), (terms, terms_in) = map(self._stretches, (expression_tags, term_tags))
        first, second = (said_in[:, None] == terms_in).nonzero().T
        sentences = self.sentences[said_in[first]]
        found = torch.cat([sentences[:, :1], said[first], terms[second], sentences[:, 1:]], dim=1)
        # An untrained tagger marks nearly every word.
        return found[: _MOST_CANDIDATES_AN_ITEM * len(self.in_word)]

    @torch.no_grad()
    def terms(self, tags: Tensor) -> Tensor:
        """(k, 3): the pass, first token and stop of each tagged stretch."""
        spans, sentences = (each[len(self.sentences) :] for each in self._stretches(tags))
        return torch.cat([self.sentences[sentences, :1], spans], dim=1)

    def _stretches(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """An empty stretch for each sentence, then the marked ones: (m, 2), and their sentences."""
        tags = (
            logits.float().softmax(dim=-1).gather(1, self._word_start[..., None].expand_as(logits))
        )
        on = self.in_word & (tags[..., OUTSIDE] < 1 - _MARKED)
        anew = self.starts_word & (
            tags[..., BEGIN] - tags[..., OUTSIDE].roll(1, 1) > tags[..., INSIDE]
        )
        begins = on & (~on.roll(1, 1) | anew | self._opens)
        ends = on & (~on.roll(-1, 1) | begins.roll(-1, 1))
        (rows, first), (_, last) = begins.nonzero().T, ends.nonzero().T
        every = torch.arange(len(self.sentences), device=rows.device)
        spans = torch.cat([first.new_zeros(len(every), 2), torch.stack([first, last + 1], dim=1)])
        return spans, torch.cat([every, self._sentence_of[rows, first]])


class Answers(NamedTuple):
    """The opinion head's outputs for some candidates."""

    logits: Tensor
    vectors: Tensor

    def at(self, rows: Tensor) -> "Answers":
        return Answers(self.logits[rows], self.vectors[rows])


class Reader:
    """The heads of one network, given `filings`, one for each of its schemes."""

    def __init__(self, network: Network, filings: Sequence[Filing]) -> None:
        self.network, rows = network, network.scheme_rows
        device = next(network.parameters()).device
        self._outside = torch.ones(len(rows), rows[-1].stop if rows else 0, dtype=torch.bool)
        for row, own in zip(self._outside, rows, strict=True):
            row[own] = False
        self._outside = self._outside.to(device)
        weights = [(*each.vector_weights, each.none) for each in filings]
        self._weights = torch.tensor(weights, dtype=torch.float32, device=device)

    def opinions(self, states: Tensor, candidates: Tensor, mask: Tensor) -> Answers:
        return Answers(*self.network.parts["opinion"](states, candidates, mask))

    def categories(self, answers: Answers, schemes: Tensor) -> Tensor:
        """Logits (k, c + 1), each under its own scheme. The last is that of no category."""
        assert self.network.places is not None
        weights = self._weights[schemes]
        logits = self.network.places((weights[:, :4, None] * answers.vectors).sum(dim=1))
        none = answers.logits[:, NO_CATEGORY] + weights[:, 4]
        return torch.cat([logits.masked_fill(self._outside[schemes], _FAR), none[:, None]], dim=1)

    def topics(self, answers: Answers) -> Tensor:
        assert self.network.topics is not None
        logits: Tensor = self.network.topics(answers.vectors[:, 0])
        return logits

    def term_polarity(
        self, states: Tensor, terms: Tensor, entities: Tensor | None = None
    ) -> Tensor:
        """`terms` (k, 3) are each one's pass, first token and stop. Returns logits (k, 3)."""
        head: Any = self.network.parts["polarity"]
        if entities is None:
            entities = torch.zeros(len(terms), ENTITY_WIDTH, device=terms.device)
        logits: Tensor = head.decide(span_means(states, *terms.T), entities).float()
        return logits

    def sentences(
        self, states: Tensor, sentences: Tensor, schemes: Sequence[tuple[int, bool]]
    ) -> Iterator[tuple[list[int], Tensor, Tensor, Tensor]]:
        """Hier-GCN on sentences that each have a (scheme, variant), in at most two calls.

        Yields which sentences, their presence (s, m) and polarity (s, m, 3), and the real columns.
        """
        rows = self.network.scheme_rows
        for small in (True, False):
            chosen = [
                i
                for i, (s, _) in enumerate(schemes)
                if (rows[s].stop - rows[s].start <= _SMALL_SCHEME) == small
            ]
            if not chosen:
                continue
            kinds = {kind: place for place, kind in enumerate({schemes[i]: None for i in chosen})}
            pairs = [self.network.scheme(scheme, variant=variant) for scheme, variant in kinds]
            queries = pad_sequence([each for each, _ in pairs], batch_first=True)
            size = queries.shape[1]
            graphs = torch.stack([functional.pad(g, (0, size - g.shape[-1]) * 2) for _, g in pairs])
            index = torch.tensor([kinds[schemes[i]] for i in chosen], device=states.device)
            presence, polarity = self.network.parts["sentence"](
                states, sentences[chosen], queries.index_select(0, index), graphs[index]
            )
            yield (
                chosen,
                presence.float(),
                polarity.float(),
                graphs[:, 0].diagonal(dim1=1, dim2=2)[index],
            )
