"""Incorrect disambiguation detection: AR-BERT, section 3.4 and algorithm 1.

    S(h_i, h_j) = sigmoid((B h_i) . (B h_j))
    loss = S(h_i, h_k) - S(h_i, h_j) + lambda |B|^2      j's entity is near i's, and k's is far

The paper prints two things inverted: the algorithm sorts the farthest entities first, and
equation 1 zeroes the links that agree with the text. Here j is near, and such a link is kept.

Shapes: N entities, T of them with training mentions, d the encoder's width.
"""

import torch
from torch import Tensor, nn

from aspectra.nn.heads.match import pool_spans

PROBE_WIDTH = 100
NEIGHBOURS = 10
_ROWS_AT_ONCE = 4096


class Probe(nn.Module):
    """States share a large common part, which would saturate S, so they are standardised first."""

    centre: Tensor
    spread: Tensor

    def __init__(self, *, encoder_width: int) -> None:
        super().__init__()
        self.project = nn.Linear(encoder_width, PROBE_WIDTH)
        self.register_buffer("centre", torch.zeros(encoder_width))
        self.register_buffer("spread", torch.ones(encoder_width))

    def forward(self, states: Tensor, spans: Tensor) -> Tensor:
        """B h for each span: (k, 100)."""
        return self.of(pool_spans(states, spans))

    def of(self, h: Tensor) -> Tensor:
        projected: Tensor = self.project(self.standardised(h))
        return projected

    def standardise(self, h: Tensor) -> None:
        """Take the centre and the spread from the training mentions h (k, d)."""
        self.centre.copy_(h.mean(dim=0))
        self.spread.copy_(h.std(dim=0).clamp(min=1e-3))

    def standardised(self, h: Tensor) -> Tensor:
        return (h - self.centre) / self.spread

    def loss(self, h_i: Tensor, h_j: Tensor, h_k: Tensor, penalty: float) -> Tensor:
        """Line 7 of algorithm 1, averaged over triplets (t, d)."""
        p_i, p_j, p_k = map(self.of, (h_i, h_j, h_k))
        gap = (p_i * p_k).sum(dim=-1).sigmoid() - (p_i * p_j).sum(dim=-1).sigmoid()
        return gap.mean() + penalty * self.project.weight.square().sum()


def near_and_far(z: Tensor, rows: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
    """For each of `rows`, the n other `members` with the largest dot product, and the n smallest.

    z (N, 100) -> two (len(rows), n) tensors of positions in `members`. It needs three members.
    """
    n = min(NEIGHBOURS, (len(members) - 1) // 2)
    near, far = [], []
    for part in rows.split(_ROWS_AT_ONCE):
        likeness, itself = z[part] @ z[members].T, part[:, None] == members
        near.append(likeness.masked_fill(itself, -torch.inf).topk(n).indices)
        far.append(likeness.masked_fill(itself, torch.inf).topk(n, largest=False).indices)
    return torch.cat(near), torch.cat(far)


def gate_directions(means: Tensor, near: Tensor, far: Tensor) -> Tensor:
    """delta_u, such that (B h) . delta_u is the margin of equation 1 over all of u's triplets.

    means (T, 100) is the mean of B h over each member's mentions. Returns (len(near), 100).
    """
    mean = nn.functional.embedding_bag
    return mean(near, means, mode="mean") - mean(far, means, mode="mean")
