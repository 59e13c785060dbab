"""Hier-GCN: Cai et al., "Aspect-Category based Sentiment Analysis with Hierarchical Graph
Convolutional Network", COLING 2020, equations 3 to 13.

Nodes are rows here, so the paper's X M is A X with A = transpose(M); `cooccurrence` counts A.
Shapes: b sentences, n tokens, m categories, d the encoder's width, w the head's width.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.nn.heads.queries import QueryLayout


def attention_pool(states: Tensor, keys: Tensor, mask: Tensor | None) -> Tensor:
    """Section 3.1: c_i = sum_t softmax_t(w_i . h_t) h_t.

    states (b, n, d), keys (m, d), mask (b, n) -> (b, m, d)
    """
    scores = keys @ states.transpose(1, 2)
    if mask is not None:
        scores = scores.masked_fill(~mask[:, None, :], -torch.inf)
    return scores.softmax(dim=-1) @ states


class HierGcnLayer(nn.Module):
    """A category sub-layer and a category-sentiment sub-layer, each followed by layer norm."""

    def __init__(self, *, width: int, residual: bool) -> None:
        super().__init__()
        self.residual = residual
        self.category = nn.Linear(width, width)
        self.category_norm = nn.LayerNorm(width)
        self.fuse = nn.Linear(2 * width, width)
        self.sentiment = nn.ModuleList(nn.Linear(width, width) for _ in range(3))
        self.dense = nn.Linear(width, width)
        self.sentiment_norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, s: Tensor, adjacency: Tensor) -> tuple[Tensor, Tensor]:
        """x and s (b, m, w), adjacency (4, m, m) -> the next x and s."""
        update = functional.gelu(self.category(adjacency.select(-3, 0) @ x))  # equation 3
        x = self.category_norm(x + update if self.residual else update)
        fused = torch.tanh(self.fuse(torch.cat([x, s], dim=-1)))  # equation 5
        negative, neutral, positive = (  # equation 6
            self.dense(functional.gelu(linear(adjacency.select(-3, 1 + polarity) @ fused)))
            for polarity, linear in enumerate(self.sentiment)
        )
        # Equation 7. tanh is monotone, so it is applied once, after the maximum.
        update = torch.tanh(torch.maximum(torch.maximum(negative, neutral), positive))
        return x, self.sentiment_norm(s + update if self.residual else update)


class HierGcn(nn.Module):
    """Category detection and each category's polarity, from one sentence's states.

    With `narrow`, the pooled vectors are projected from d to w and joined by a vector of their
    category's own, and how well the pooled vector answers the attention query counts towards
    presence. Without it, w = d as in the paper.
    """

    def __init__(
        self, *, layout: QueryLayout, layers: int, narrow: bool, residual: bool, dropout: float
    ) -> None:
        super().__init__()
        self.layout = layout
        self.narrow = nn.Linear(layout.encoder_width, layout.width) if narrow else None
        self.narrow_norm = nn.LayerNorm(layout.width) if narrow else nn.Identity()
        self.evidence = nn.Parameter(torch.tensor([0.3])) if narrow else None
        self.pooler = nn.Linear(layout.encoder_width, layout.width)
        self.layers = nn.ModuleList(
            HierGcnLayer(width=layout.width, residual=residual) for _ in range(layers)
        )
        self.polarity = nn.Linear(layout.width, 3)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, states: Tensor, queries: Tensor, adjacency: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """states (b, n, d), queries (m, q) -> presence logits (b, m), polarity logits (b, m, 3)."""
        return self._read(states, states[:, :1], queries, adjacency, mask)

    def _read(
        self, states: Tensor, whole: Tensor, queries: Tensor, adjacency: Tensor, mask: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """`whole` (b, 1, d) stands for the sentence."""
        query = self.layout.split(queries)
        pooled = attention_pool(states, query.attention, mask)
        x, bias = self.dropout(pooled), query.bias
        if self.narrow is not None and self.evidence is not None:
            bias = bias + self.evidence * (pooled * query.attention).sum(dim=-1)
            x = self.narrow_norm(self.narrow(x) + query.node)
        s = self.dropout(torch.tanh(self.pooler(whole))).expand_as(x)
        for layer in self.layers:
            x, s = layer(x, s, adjacency)
        presence = (x * query.detection).sum(dim=-1) + bias  # equation 8
        return presence, self.polarity(self.dropout(s))  # equation 9

    def loss(self, presence: Tensor, polarity: Tensor, target: Tensor) -> Tensor:
        return hierarchical_loss(presence, polarity, target)


class SentenceHierGcn(HierGcn):
    """The same for each sentence of a review that was read whole.

    A sentence has no [CLS] state of its own, so the mean of its states takes that place. In
    training each sentence may have its own scheme: queries (s, m, q) and adjacency (s, 4, m, m).
    """

    def forward(  # type: ignore[override]
        self, states: Tensor, sentences: Tensor, queries: Tensor, adjacency: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`sentences` (s, 3) are each one's row of `states`, its first token and its stop."""
        rows, first, stop = sentences.unbind(dim=1)
        own = states.index_select(0, rows)
        places = torch.arange(states.shape[1], device=states.device)
        mask = (first[:, None] <= places) & (places < stop[:, None])
        mean = (mask.float() / (stop - first)[:, None]).to(own.dtype)[:, None, :] @ own
        return self._read(own, mean, queries, adjacency, mask)


def hierarchical_loss(
    presence: Tensor, polarity: Tensor, target: Tensor, known: Tensor | float = 1.0
) -> Tensor:
    """Equations 11 to 13, for each sentence.

    target (b, m, 3) is a present category's distribution over polarities and zero for an absent
    one, whose polarity therefore costs nothing. `known` (b, m) is zero where there is no label.
    Returns (b,).
    """
    detection = functional.binary_cross_entropy_with_logits(
        presence, target.sum(dim=-1), reduction="none"
    )
    sentiment = -(target * polarity.log_softmax(dim=-1)).sum(dim=-1)
    return ((detection + sentiment) * known).sum(dim=-1)
