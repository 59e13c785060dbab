"""The systems that Cai et al. 2020 compare Hier-GCN with, in their section 4.2.

Each answers as `HierGcn` does, with presence (b, m) and polarity (b, m, 3) logits, and a category
is there if its presence is above zero. Their weights are their own, so they read no queries or
graphs, and serve one scheme. Shapes as in `hier_gcn`.
"""

import math
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.nn.heads.hier_gcn import attention_pool, hierarchical_loss

CategoryHead = Literal[
    "hier-gcn", "hier-bert", "hier-transformer", "cartesian", "add-one-dim", "pipeline"
]
_ATTENTION_HEADS = 12


class _ForEach(nn.Module):
    """A linear layer for each category: (b, m, d) or (b, 1, d) -> (b, m, outputs)."""

    def __init__(self, *, width: int, categories: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(categories, width, outputs) * 0.02)
        self.bias = nn.Parameter(torch.zeros(categories * outputs))

    def forward(self, x: Tensor) -> Tensor:
        return (x[:, :, None] @ self.weight)[:, :, 0] + self.bias.view(len(self.weight), -1)


class Baseline(nn.Module):
    pooler: nn.Linear

    def __init__(self, *, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, states: Tensor, queries: Tensor, adjacency: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        return self.decide(states, mask)

    def decide(self, states: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def loss(self, presence: Tensor, polarity: Tensor, target: Tensor) -> Tensor:
        return hierarchical_loss(presence, polarity, target)

    def _sentence(self, states: Tensor) -> Tensor:
        """BERT's pooled output: (b, 1, d)."""
        pooled: Tensor = self.dropout(torch.tanh(self.pooler(states[:, :1])))
        return pooled


class Cartesian(Baseline):
    """A yes or no for each (category, polarity). Of several yeses, the likeliest is given."""

    def __init__(self, *, width: int, categories: int, dropout: float) -> None:
        super().__init__(dropout=dropout)
        self.pooler = nn.Linear(width, width)
        self.pairs = _ForEach(width=width, categories=categories, outputs=3)
        # From zero, the pooler saturates in learning that most answers are "no".
        nn.init.constant_(self.pairs.bias, -math.log(3 * categories - 1))

    def decide(self, states: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        logits = self.pairs(self._sentence(states))
        return logits.amax(dim=-1), logits

    def loss(self, presence: Tensor, polarity: Tensor, target: Tensor) -> Tensor:
        each = functional.binary_cross_entropy_with_logits(polarity, target, reduction="none")
        return each.sum(dim=(1, 2))


class AddOneDim(Baseline):
    """Four classes for each category. The polarities' logits are given less that of "absent"."""

    def __init__(self, *, width: int, categories: int, dropout: float) -> None:
        super().__init__(dropout=dropout)
        self.attention = nn.Parameter(torch.randn(1, width) * 0.02)
        self.classes = _ForEach(width=width, categories=categories, outputs=4)

    def decide(self, states: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        logits = self.classes(self.dropout(attention_pool(states, self.attention, mask)))
        polarity = logits[..., :3] - logits[..., 3:]
        return polarity.amax(dim=-1), polarity

    def loss(self, presence: Tensor, polarity: Tensor, target: Tensor) -> Tensor:
        classes = torch.cat([target, 1 - target.sum(dim=-1, keepdim=True)], dim=-1)
        return -(classes * functional.pad(polarity, (0, 1)).log_softmax(dim=-1)).sum(dim=(1, 2))


class Detector(Baseline):
    """The pipeline's first model. Its polarities say nothing; a `Judge` gives them."""

    def __init__(self, *, width: int, categories: int, dropout: float) -> None:
        super().__init__(dropout=dropout)
        self.pooler = nn.Linear(width, width)
        self.detect = nn.Linear(width, categories)

    def decide(self, states: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        presence = self.detect(self._sentence(states))[:, 0]
        return presence, torch.stack([presence * 0] * 3, dim=-1)


class HierBert(Baseline):
    """The hierarchy with no relations between the categories."""

    def __init__(self, *, width: int, categories: int, dropout: float) -> None:
        super().__init__(dropout=dropout)
        self.pooler = nn.Linear(width, width)
        self.attention = nn.Parameter(torch.randn(categories, width) * 0.02)
        self.detect = _ForEach(width=width, categories=categories, outputs=1)
        self.polarity = _ForEach(width=width, categories=categories, outputs=3)

    def decide(self, states: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        pooled = self.dropout(attention_pool(states, self.attention, mask))
        x, s = self.relate(pooled, self._sentence(states))
        return self.detect(x)[..., 0], self.polarity(s)

    def relate(self, c: Tensor, s: Tensor) -> tuple[Tensor, Tensor]:
        return c, s


class HierTransformer(HierBert):
    """Two Transformer layers over the categories, wired as in the authors' code."""

    def __init__(self, *, width: int, categories: int, dropout: float) -> None:
        super().__init__(width=width, categories=categories, dropout=dropout)
        heads = math.gcd(width, _ATTENTION_HEADS)
        self.fuse = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(3))
        self.mix = nn.ModuleList(
            nn.TransformerEncoderLayer(width, heads, 4 * width, dropout, "gelu", batch_first=True)
            for _ in range(2)
        )

    def relate(self, c: Tensor, s: Tensor) -> tuple[Tensor, Tensor]:
        def fused(index: int, first: Tensor, second: Tensor) -> Tensor:
            return torch.tanh(self.fuse[index](torch.cat([first, second], dim=-1)))

        t = self.mix[0](fused(0, c, s.expand_as(c)))
        x = self.mix[1](fused(1, c, t))
        return x, fused(2, t, x)


class Judge(nn.Module):
    """The pipeline's second model: an encoder of its own, on a (sentence, category) pair."""

    def __init__(self, *, encoder: nn.Module, width: int, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.pooler = nn.Linear(width, width)
        self.dropout = nn.Dropout(dropout)
        self.classify = nn.Linear(width, 3)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """ids (b, n) -> polarity logits (b, 3)."""
        pooled = torch.tanh(self.pooler(self.encoder(ids, mask)[:, 0]))
        logits: Tensor = self.classify(self.dropout(pooled))
        return logits


BASELINES = {
    "hier-bert": HierBert,
    "hier-transformer": HierTransformer,
    "cartesian": Cartesian,
    "add-one-dim": AddOneDim,
    "pipeline": Detector,
}
