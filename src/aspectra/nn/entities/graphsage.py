"""GraphSAGE (Hamilton et al. 2017), as AR-BERT uses it in section 3.2.1.

    h_v = [W x_v ; U mean(x_u for u near v)]        twice, with ReLU between
    z_v = h_v / |h_v|

No weight belongs to a node, so a node that training never saw gets a vector from its features and
its neighbours. Shapes: n nodes, e edges, f features.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 50


class Edges(NamedTuple):
    """Directed edges (e,). The shares that a node receives sum to one."""

    source: Tensor
    target: Tensor
    share: Tensor

    @classmethod
    def averaging(cls, source: Tensor, target: Tensor, weight: Tensor | None = None) -> Self:
        weight = torch.ones(len(source)) if weight is None else weight
        return cls(source, target, weight / torch.bincount(target, weight)[target])

    def masked(self, mask: Tensor) -> "Edges":
        """The mean keeps its divisor. Otherwise it would cancel a mask that is equal all over."""
        return self._replace(share=self.share * mask)


def both_ways(pairs: Tensor) -> tuple[Tensor, Tensor]:
    """Undirected pairs (e, 2) -> sources and targets (2e,)."""
    return torch.cat([pairs[:, 0], pairs[:, 1]]), torch.cat([pairs[:, 1], pairs[:, 0]])


class SageLayer(nn.Module):
    def __init__(self, *, features: int) -> None:
        super().__init__()
        self.own = nn.Linear(features, WIDTH // 2, bias=False)
        self.near = nn.Linear(features, WIDTH // 2, bias=False)

    def forward(self, x: Tensor, edges: Edges) -> Tensor:
        sent = self.near(x)
        messages = (sent[edges.source] * edges.share[:, None]).to(sent.dtype)
        mean = torch.zeros_like(sent).index_add(0, edges.target, messages)
        return torch.cat([self.own(x), mean], dim=-1)


class GraphSage(nn.Module):
    def __init__(self, *, features: int) -> None:
        super().__init__()
        self.first = SageLayer(features=features)
        self.second = SageLayer(features=WIDTH)

    def forward(self, x: Tensor, edges: Edges) -> Tensor:
        """x (n, f) -> z (n, 50). A node with no neighbour has a mean of zero."""
        return functional.normalize(self.second(self.first(x, edges).relu(), edges), dim=-1)


def walk_loss(z: Tensor, start: Tensor, met: Tensor, negatives: Tensor) -> Tensor:
    """J = -log sigmoid(z_i . z_j) - sum_k log sigmoid(-z_i . z_k), averaged over the pairs.

    start and met (p,), negatives (p, Q)
    """
    together = functional.logsigmoid((z[start] * z[met]).sum(dim=-1))
    apart = functional.logsigmoid(-(z[start, None] * z[negatives]).sum(dim=-1)).sum(dim=-1)
    return -(together + apart).sum() / max(len(start), 1)
