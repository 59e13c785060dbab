"""TNet: Li, Bing, Lam and Shi, "Transformation Networks for Target-Oriented Sentiment
Classification", ACL 2018. With `attention`, it is the network of TNet-ATT (Tang et al., ACL 2019).

One context-preserving transformation is applied twice, to the sentence's states h with the
target's t:

    r_i = sum_j softmax_j(h_i . t_j) t_j        g_i = phi(W [h_i ; r_i] + b)
    LF:  h_i <- v_i (h_i + g_i)                  phi = ReLU
    AS:  h_i <- v_i (s_i g_i + (1 - s_i) h_i)    phi = tanh, s_i = sigmoid(W_s h_i + b_s)

AR-TNet appends the entity's vector to every position before the convolution. Shapes as in `spans`;
the states are those of an `LstmEncoder` with its words.
"""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.nn.baselines.lstm import BiLstm, masked_softmax, places
from aspectra.nn.entities.embedding import ENTITY_WIDTH

Transform = Literal["LF", "AS"]
_LAYERS, _FILTERS, _WINDOW = 2, 50, 3


def proximity(spans: Tensor, reach: float) -> Tensor:
    """v (k, n), which falls with a token's distance from the target's far end."""
    position, first, last = places(spans)
    return (1 - torch.where(position < first, last - position, position - first) / reach).relu()


class TNet(nn.Module):
    def __init__(
        self,
        *,
        encoder_width: int,
        width: int,
        transform: Transform,
        attention: bool,
        entities: bool,
        dropout: float,
    ) -> None:
        super().__init__()
        self.size = size = 2 * width
        self.reach = 30 if transform == "AS" and not attention else 40
        self.target = BiLstm(inputs=encoder_width - size, width=width)
        self.fuse = nn.Linear(2 * size, size)
        self.gate = nn.Linear(size, size) if transform == "AS" else None
        features = size + ENTITY_WIDTH * entities
        self.convolve = None if attention else nn.Conv1d(features, _FILTERS, _WINDOW)
        self.dropout = nn.Dropout(dropout)
        self.classify = nn.Linear(features if attention else _FILTERS, 3)

    def forward(
        self,
        states: Tensor,
        spans: Tensor,
        entities: Tensor | None = None,
        mask: Tensor | None = None,
        together: Tensor | None = None,
    ) -> Tensor:
        """Polarity logits (k, 3)."""
        return self.attending(states, spans, entities, mask)[0]

    def attending(
        self, states: Tensor, spans: Tensor, entities: Tensor | None, mask: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The logits, and TNet-ATT's attention (k, n)."""
        real = torch.ones_like(spans) if mask is None else mask.to(spans.dtype)
        states = states * real[..., None]
        h, t = states[..., : self.size], self.target(states[..., self.size :], spans)
        for _ in range(_LAYERS):
            h = self.transformed(h, t, spans) * (proximity(spans, self.reach) * real)[..., None]
        # The question is the target LSTM's two final states.
        position, first, last = places(spans)
        ahead, back = t.chunk(2, dim=-1)
        ends = [ahead * (position == last)[..., None], back * (position == first)[..., None]]
        attention = masked_softmax((h * torch.cat(ends, -1).sum(1, keepdim=True)).sum(-1), real)
        if entities is not None:
            h = torch.cat([h, entities[:, None] * real[..., None]], dim=-1)
        if self.convolve is None:
            pooled = (attention[..., None] * h).sum(dim=1)
        else:
            # A window counts if it ends on a real token. Every row has two markers and a word.
            windows = self.convolve(h.transpose(1, 2)).relu() * real[:, None, _WINDOW - 1 :]
            pooled = windows.amax(dim=-1)
        return self.classify(self.dropout(pooled)), attention

    def transformed(self, h: Tensor, t: Tensor, spans: Tensor) -> Tensor:
        r = masked_softmax(h @ t.transpose(1, 2), spans[:, None, :]) @ t
        fused = self.fuse(torch.cat([h, r], dim=-1))
        if self.gate is None:
            return h + functional.relu(fused)
        share = torch.sigmoid(self.gate(h))
        return share * torch.tanh(fused) + (1 - share) * h
