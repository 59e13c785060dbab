"""AR-BERT's graph explainer (section 3.5): PGExplainer, Luo et al. 2020.

    omega_ij = MLP([z_i ; z_j ; z_u]), averaged with omega_ji
    e_ij = sigmoid((log eps - log(1 - eps) + omega_ij) / tau)     with no eps after training
    loss = -log P(prediction | masked graph) + 0.05 ReLU(sum e - budget) + mean entropy(e)

Where the graph hardly matters, a cost on every edge would drive them all to zero and leave their
order to chance. So the size term is the budget that Luo et al. offer in its place.

An entity's two-hop neighbourhood is unrolled into a tree, in which each edge leads from a copy of
a node to its parent. GraphSAGE gives the root the same vector there as in the graph, and the trees
of many entities make one batch. Shapes: b entities, e edges of their trees.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.nn.entities.embedding import ENTITY_WIDTH, EntityEmbedding
from aspectra.nn.entities.graphsage import Edges

BUDGET = 5
_SIZE_WEIGHT = 0.05
_TEMPERATURES = (5.0, 2.0)


class Trees(NamedTuple):
    """`rows` (b + e,) are the copies' entities, roots first. Edge i comes from copy b + i."""

    rows: Tensor
    edges: Edges
    root: Tensor  # (e,)

    @property
    def roots(self) -> int:
        return len(self.rows) - len(self.root)

    @property
    def ends(self) -> tuple[Tensor, Tensor]:
        return self.rows[self.edges.source], self.rows[self.edges.target]


def unroll(edges: Edges, roots: Tensor) -> Trees:
    order = edges.target.argsort(stable=True)
    targets = edges.target[order]

    def into(rows: Tensor) -> tuple[Tensor, Tensor]:
        """Every edge into one of these rows, and which of them it leads to."""
        first = torch.searchsorted(targets, rows)
        counts = torch.searchsorted(targets, rows, right=True) - first
        parent = torch.repeat_interleave(counts)
        return order[
            torch.arange(len(parent)) + (first + counts - counts.cumsum(0))[parent]
        ], parent

    near, root = into(roots)
    far, parent = into(edges.source[near])
    chosen = torch.cat([near, far])
    tree = Edges(
        len(roots) + torch.arange(len(chosen)),
        torch.cat([root, len(roots) + parent]),
        edges.share[chosen],
    )
    return Trees(torch.cat([roots, edges.source[chosen]]), tree, torch.cat([root, root[parent]]))


def masked_vectors(embedding: EntityEmbedding, trees: Trees, mask: Tensor) -> Tensor:
    """The roots' z (b, 100), with each edge's message multiplied by its `mask` (e,)."""
    z_s = embedding.sage(embedding.features[trees.rows], trees.edges.masked(mask))[: trees.roots]
    return torch.cat([embedding.cluster_vectors[trees.rows[: trees.roots]], z_s], dim=-1)


class PgExplainer(nn.Module):
    """`z` (N, 100) are the entities' final vectors."""

    def __init__(self, *, z: Tensor) -> None:
        super().__init__()
        self.z = z
        self.mlp = nn.Sequential(nn.Linear(3 * ENTITY_WIDTH, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, trees: Trees) -> Tensor:
        """omega (e,)."""
        i, j = (self.z[end] for end in trees.ends)
        u = self.z[trees.rows[trees.root]]
        both: Tensor = self.mlp(torch.cat([i, j, u], dim=-1)) + self.mlp(torch.cat([j, i, u], -1))
        return both[:, 0] / 2

    def weights(self, trees: Trees) -> Tensor:
        """The mask (e,) that training ends with, less its noise."""
        return torch.sigmoid(self(trees) / _TEMPERATURES[1]).clamp(min=1e-30)

    def sample(self, trees: Trees, progress: float) -> Tensor:
        """A soft mask (e,). The temperature falls as `progress` goes from 0 to 1."""
        first, last = _TEMPERATURES
        omega = self(trees)
        noise = torch.rand_like(omega).logit(eps=1e-4)
        return torch.sigmoid((noise + omega) / (first * (last / first) ** progress))


def mask_cost(trees: Trees, mask: Tensor) -> Tensor:
    """The size and entropy terms, averaged over the trees."""

    def sums(values: Tensor) -> Tensor:
        return torch.zeros(trees.roots).index_add(0, trees.root, values)

    e = 0.005 + 0.99 * mask
    entropy = sums(-e * e.log() - (1 - e) * (1 - e).log()) / sums(torch.ones_like(e)).clamp(min=1)
    return (_SIZE_WEIGHT * functional.relu(sums(mask) - BUDGET) + entropy).mean()
