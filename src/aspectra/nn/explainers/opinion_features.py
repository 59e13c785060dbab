"""What an explainer knows about the opinion that it explains.

One encoder pass serves every opinion of a sentence, so a token's state alone would give them all
the same words. An opinion's focus is a weight for each token: a term's span, or a category's
attention. Shapes as in `spans`.
"""

import torch
from torch import Tensor, nn

from aspectra.nn.heads.match import pool_spans

_REACHES = (1.0, 3.0, 9.0)


def nearness(focus: Tensor) -> Tensor:
    """How near each token is to the focus, from either side and at three reaches: (k, n, 7)."""
    weights = focus / focus.sum(dim=-1, keepdim=True)
    place = torch.ones_like(weights[0]).cumsum(dim=0)
    ahead = place[None, :] - place[:, None]
    kernels = [
        torch.exp(-ahead.abs() / reach) * (side * ahead > 0)
        for reach in _REACHES
        for side in (1, -1)
    ]
    return torch.stack([weights, *(weights @ kernel for kernel in kernels)], dim=-1)


class Focus(nn.Module):
    """Features (k, n, width) of each token's bearing on an opinion."""

    centre: Tensor

    def __init__(self, *, centre: Tensor, width: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("centre", centre)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(len(centre), elementwise_affine=False)
        self.token = nn.Linear(len(centre), width)
        self.opinion = nn.Linear(len(centre), 2 * width)
        self.place = nn.Linear(2 * len(_REACHES) + 2, width)

    def forward(self, states: Tensor, focus: Tensor) -> Tensor:
        tokens = self.norm(states - self.centre)
        opinion = self.norm(pool_spans(states, focus) - self.centre)[:, None, :]
        scale, shift = self.opinion(self.dropout(opinion)).chunk(2, dim=-1)
        likeness = (tokens * opinion).mean(dim=-1, keepdim=True)
        place = self.place(torch.cat([nearness(focus), likeness], dim=-1))
        features: Tensor = self.token(self.dropout(tokens)) * (1 + scale) + shift + 3 * place
        return features
