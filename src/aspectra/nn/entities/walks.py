"""Training pairs for GraphSAGE: nodes that meet on a weighted random walk, and random others."""

import torch
from torch import Tensor

from aspectra.nn.entities.graphsage import Edges

_STEPS = 4  # a walk has five nodes
_NEGATIVES = 5
_PAIRS = 512


class Walker:
    """A step from v goes to u with the share that v receives from u. Uses torch's global seed."""

    def __init__(self, edges: Edges) -> None:
        order = edges.target.argsort(stable=True)
        self._next = edges.source[order]
        self._degree = torch.bincount(edges.target)
        self._starts = self._degree.nonzero()[:, 0]
        # Each node's edges divide a stretch of length one among them.
        self._bounds = edges.share[order].double().cumsum(dim=0)
        self._stop = self._degree.cumsum(dim=0)
        self._origin = torch.cat([self._bounds.new_zeros(1), self._bounds])[
            self._stop - self._degree
        ]

    def step(self, nodes: Tensor) -> Tensor:
        drawn = self._origin[nodes] + torch.rand(len(nodes), dtype=torch.float64)
        edge = torch.searchsorted(self._bounds, drawn, right=True)
        return self._next[torch.minimum(edge, self._stop[nodes] - 1)]

    def sample(self) -> tuple[Tensor, Tensor, Tensor]:
        """Starts (p,), a node that each met (p,), and negatives (p, 5) drawn by degree^0.75."""
        if not len(self._starts):
            return self._starts, self._starts, self._starts.reshape(0, _NEGATIVES)
        walk = [self._starts[torch.randint(len(self._starts), (_PAIRS,))]]
        for _ in range(_STEPS):
            walk.append(self.step(walk[-1]))
        start = walk[0]
        met = torch.stack(walk)[torch.randint(1, _STEPS + 1, (_PAIRS,)), torch.arange(_PAIRS)]
        negatives = torch.multinomial(self._degree**0.75, _PAIRS * _NEGATIVES, replacement=True)
        moved = met != start
        return start[moved], met[moved], negatives.reshape(_PAIRS, _NEGATIVES)[moved]
