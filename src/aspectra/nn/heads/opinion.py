"""An opinion's own vector, and all that follows from it.

A candidate is an expression or none, with a term or none, in one sentence. Its vector is made from
the mean states of the two, and from an attention over the review that is biased by distance, so
that "it" can take its meaning from another sentence.

Shapes: b passes of n tokens, k candidates, d the encoder's width, D the shared space's.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEADS, _KEY, _VALUE = 4, 24, 48
_HIDDEN = 320
_FARTHEST = 32
_GAP_WIDTH = 32
# A category is first of all where its topics are.
_TOPIC_IN_PLACE = 8.0


def span_means(states: Tensor, rows: Tensor, first: Tensor, stop: Tensor) -> Tensor:
    """states (b, n, d) and three (k,) -> (k, d), which is zero for an empty span."""
    sums = torch.cat([torch.zeros_like(states[:, :1]), states], dim=1).float().cumsum(dim=1)
    flat, base = sums.flatten(0, 1), rows * sums.shape[1]
    total = flat.index_select(0, base + stop) - flat.index_select(0, base + first)
    return total / (stop - first).clamp(min=1)[:, None]


class OpinionHead(nn.Module):
    def __init__(self, *, encoder_width: int, space_width: int, dropout: float) -> None:
        super().__init__()
        d = encoder_width
        self.dropout = nn.Dropout(dropout)
        self.query = nn.Linear(2 * d, _HEADS * _KEY)
        self.key = nn.Linear(d, _HEADS * _KEY)
        self.value = nn.Linear(d, _HEADS * _VALUE)
        # One row for each signed distance, inside the sentence and then outside it.
        distances = torch.arange(-_FARTHEST, _FARTHEST + 1).abs().repeat(2)[:, None]
        self.nearness = nn.Parameter(-distances * 0.4 ** torch.arange(1.0, _HEADS + 1))
        # One row for each signed gap between the two, then one for each way of lacking them.
        self.gap = nn.Embedding(2 * _FARTHEST + 4, _GAP_WIDTH)
        self.mix = nn.Linear(2 * d + _HEADS * _VALUE + _GAP_WIDTH, _HIDDEN)
        self.deepen = nn.Linear(_HIDDEN, _HIDDEN)
        self.norm = nn.LayerNorm(_HIDDEN)
        self.decide = nn.Linear(_HIDDEN, 6)
        self.topic = nn.Linear(_HIDDEN, space_width)
        self.place = nn.Linear(_HIDDEN, space_width)
        self.meaning = nn.Linear(d, space_width)

    def forward(
        self, states: Tensor, candidates: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Logits (k, 6) and vectors (k, 4, D), as `aspectra.analysis.readings` describes them.

        A row of `candidates` (k, 7) has the pass, then the first token and the stop of the
        expression, of the term and of the sentence. What is absent has two zeros.
        """
        rows, said, said_stop, term, term_stop, first, stop = candidates.unbind(dim=1)
        has_said, has_term = said_stop > 0, term_stop > 0
        both = [torch.cat(pair) for pair in ((rows, rows), (said, term), (said_stop, term_stop))]
        expression, aspect = span_means(states, *both).reshape(2, -1, self.key.in_features)
        own = self.dropout(torch.cat([expression, aspect], dim=-1))

        middle = torch.where(has_said, said + said_stop, term + term_stop)
        middle = torch.where(has_said | has_term, middle, first + stop) // 2
        context = self._attend(states, rows, own, middle, first, stop, mask)
        gap = (term - said).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST
        lacking = 2 * _FARTHEST + 1 + has_said.long() + 2 * has_term.long()
        gap = self.gap(torch.where(has_said & has_term, gap, lacking))
        hidden = functional.gelu(self.mix(torch.cat([own, self.dropout(context), gap], dim=-1)))
        hidden = self.dropout(self.norm(hidden + functional.gelu(self.deepen(hidden))))

        topic = functional.normalize(self.topic(hidden).float(), dim=-1)
        place = self.place(hidden) + _TOPIC_IN_PLACE * topic
        words = self.words(aspect) * has_term[:, None], self.words(expression) * has_said[:, None]
        return self.decide(hidden).float(), torch.stack([topic, place, *words], dim=1)

    def words(self, means: Tensor) -> Tensor:
        """Where spans would lie in the space if they stood alone: (k, d) -> (k, D)."""
        return functional.normalize(self.meaning(means).float(), dim=-1, eps=1e-4)

    def _attend(
        self,
        states: Tensor,
        rows: Tensor,
        own: Tensor,
        middle: Tensor,
        first: Tensor,
        stop: Tensor,
        mask: Tensor | None,
    ) -> Tensor:
        def by_head(layer: nn.Linear, width: int) -> Tensor:
            projected: Tensor = layer(states).reshape(-1, states.shape[1], _HEADS, width)
            return projected.transpose(1, 2).contiguous().index_select(0, rows)

        places = torch.arange(states.shape[1], device=states.device)
        outside = (places < first[:, None]) | (stop[:, None] <= places)
        distance = (places - middle[:, None]).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST
        bias = functional.embedding(distance + outside.long() * (2 * _FARTHEST + 1), self.nearness)
        query = self.query(own).reshape(-1, _HEADS, _KEY, 1) * _KEY**-0.5
        scores = (by_head(self.key, _KEY) @ query).transpose(2, 3) + bias.transpose(1, 2)[
            :, :, None
        ]
        if mask is not None:
            scores = scores.masked_fill(~mask[rows][:, None, None], -torch.inf)
        read: Tensor = scores.softmax(dim=-1) @ by_head(self.value, _VALUE)
        return read.flatten(1)
