"""A category's query: all that the heads know about it, as one vector.

Because queries are inputs and not weights, the same exported heads serve any scheme.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

# Few of a scheme's categories are in any one sentence. Starting near that prior spares the
# encoder a burst of large gradients that only say so.
PRIOR_LOGIT = -3.0
_LIKENESS = 2.0


class Query(NamedTuple):
    attention: Tensor  # (m, d) w_i of Hier-GCN's section 3.1
    detection: Tensor  # (m, w) W_i of equation 8
    node: Tensor  # (m, w) added to the category's node in a narrow head
    match: Tensor  # (m, w) compared with a term's span
    bias: Tensor  # (m,) b_i of equation 8


@dataclass(frozen=True, kw_only=True)
class QueryLayout:
    encoder_width: int
    width: int

    @property
    def size(self) -> int:
        return self.encoder_width + 3 * self.width + 1

    def split(self, queries: Tensor) -> Query:
        d, w = self.encoder_width, self.width
        attention, detection, node, match, bias = queries.split([d, w, w, w, 1], dim=-1)
        return Query(attention, detection, node, match, bias.select(-1, 0))


class Describer(nn.Module):
    """Makes a query from the encoder's states for a category's description.

    A small encoder's sentence vectors all point much the same way, so the mean over the training
    descriptions is taken off before they are normalised. The attention query starts as that vector
    itself, so a category that training never saw still attends to the words that resemble it.
    """

    centre: Tensor

    def __init__(self, *, layout: QueryLayout) -> None:
        super().__init__()
        self.project = nn.Linear(layout.encoder_width, layout.size)
        self.likeness = nn.Parameter(torch.full((layout.encoder_width,), _LIKENESS))
        self.register_buffer("centre", torch.zeros(layout.encoder_width))

    def forward(self, states: Tensor) -> Tensor:
        """states (1, n, d) -> (1, q)."""
        return self.queries(states.mean(dim=1))

    def queries(self, vectors: Tensor) -> Tensor:
        """Mean states (m, d) -> (m, q)."""
        direction = functional.normalize(vectors - self.centre, dim=-1)
        queries, d = self.project(direction), direction.shape[-1]
        return torch.cat([queries[:, :d] + self.likeness * direction, queries[:, d:]], dim=-1)
