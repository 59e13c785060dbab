"""SDGCN: Zhao, Hou and Wu, "Modeling Sentiment Dependencies with Graph Convolutional Networks for
Aspect-level Sentiment Classification", 2020. It classifies a sentence's aspects together.

With h the sentence's LSTM states, a the aspect's, and p the position weights:

    u = sum_j softmax_j(a_j . W_1 mean(h)) a_j        x = sum_t softmax_t(p_t h_t . W_2 u) h_t
    x_k <- ReLU(sum_l (W_c x_l + b_c)) + ReLU(W_s x_k + b_s)    twice; l: the sentence's others

AR-BERT-S appends the entity's vector to the last x. Shapes as in `spans`.
"""

import torch
from torch import Tensor, nn

from aspectra.nn.baselines.lstm import BiLstm, masked_softmax, places
from aspectra.nn.entities.embedding import ENTITY_WIDTH

_LAYERS, _REACH = 2, 10


def position_weights(spans: Tensor, real: Tensor) -> Tensor:
    """p (k, n): 1 in the aspect, less by 1 / length for each token away, and 0 beyond ten."""
    position, first, last = places(spans)
    distance = torch.maximum(first - position, position - last).relu()
    return (1 - distance / real.sum(dim=1, keepdim=True)) * (distance <= _REACH)


class AspectConvolution(nn.Module):
    def __init__(self, *, size: int) -> None:
        super().__init__()
        self.others = nn.Linear(size, size)
        self.own = nn.Linear(size, size)

    def forward(self, x: Tensor, together: Tensor | None) -> Tensor:
        """`together` (k, k) marks the aspects of one sentence. None means all of them."""
        sent = self.others(x)
        heard = (sent.sum(dim=0) if together is None else together.to(x.dtype) @ sent) - sent
        summed: Tensor = heard.relu() + self.own(x).relu()
        return summed


class Sdgcn(nn.Module):
    def __init__(self, *, encoder_width: int, width: int, entities: bool, dropout: float) -> None:
        super().__init__()
        size = 2 * width
        self.dropout = nn.Dropout(dropout)
        self.sentence = BiLstm(inputs=encoder_width, width=width)
        self.aspect = BiLstm(inputs=encoder_width, width=width)
        self.to_aspect = nn.Linear(size, size, bias=False)
        self.to_context = nn.Linear(size, size, bias=False)
        self.layers = nn.ModuleList(AspectConvolution(size=size) for _ in range(_LAYERS))
        self.classify = nn.Linear(size + ENTITY_WIDTH * entities, 3)

    def forward(
        self,
        states: Tensor,
        spans: Tensor,
        entities: Tensor | None = None,
        mask: Tensor | None = None,
        together: Tensor | None = None,
    ) -> Tensor:
        """Polarity logits (k, 3)."""
        real = torch.ones_like(spans) if mask is None else mask.to(spans.dtype)
        states = self.dropout(states * real[..., None])
        h, a = self.dropout(self.sentence(states, real)), self.dropout(self.aspect(states, spans))
        mean = h.sum(dim=1) / real.sum(dim=1, keepdim=True)
        u = masked_softmax(_dot(a, self.to_aspect(mean)), spans)[:, None] @ a
        scores = position_weights(spans, real) * _dot(h, self.to_context(u[:, 0]))
        x = (masked_softmax(scores, real)[:, None] @ h)[:, 0]
        for layer in self.layers:
            x = layer(x, together)
        logits: Tensor = self.classify(x if entities is None else torch.cat([x, entities], dim=-1))
        return logits


def _dot(states: Tensor, vectors: Tensor) -> Tensor:
    return (states @ vectors[..., None])[..., 0]
