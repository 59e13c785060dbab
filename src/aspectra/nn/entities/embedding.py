"""The two-level entity embedding of AR-BERT, section 3.2.1: z(u) = [z_C(cluster of u); z_s(u)].

An entity is known by its row in the model's table. The training entities are the nodes of the
subgraph G_s. Every other entity listens to its neighbours among them and tells them nothing, so
the size of the table does not change any vector.

Shapes: N entities in the table, f features.
"""

import torch
from torch import Tensor, nn

from aspectra.nn.entities.graphsage import WIDTH, Edges, GraphSage, both_ways, walk_loss
from aspectra.nn.entities.walks import Walker

ENTITY_WIDTH = 2 * WIDTH
NO_ENTITY = -1


class FixedEntities(nn.Module):
    """Another model's finished table (N, 100)."""

    vectors: Tensor

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors, persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        return self.vectors[rows] * (rows != NO_ENTITY)[:, None]


class EntityEmbedding(nn.Module):
    """`cluster_vectors` (N, 50) are fixed. `pairs` (e, 2) are the graph's edges, as rows.

    `members` are the rows of the training entities. `stand_ins` (N,) gives each row the vector of
    another, for a control in which the vectors have no meaning.
    """

    cluster_vectors: Tensor
    features: Tensor
    members: Tensor
    node_of: Tensor
    stand_ins: Tensor

    def __init__(
        self,
        *,
        cluster_vectors: Tensor,
        features: Tensor,
        members: Tensor,
        pairs: Tensor,
        stand_ins: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.sage = GraphSage(features=features.shape[1])
        node_of = torch.full((len(features),), NO_ENTITY)
        node_of[members] = torch.arange(len(members))
        fixed = {
            "cluster_vectors": cluster_vectors,
            "features": features,
            "members": members,
            "node_of": node_of,
            "stand_ins": torch.arange(len(features)) if stand_ins is None else stand_ins,
        }
        for name, tensor in fixed.items():
            # A run makes these again from the graph, so its checkpoints need not hold them.
            self.register_buffer(name, tensor, persistent=False)
        source, target = both_ways(pairs)
        sent = node_of[source] != NO_ENTITY
        self.edges = Edges.averaging(source[sent], target[sent])
        inside = sent & (node_of[target] != NO_ENTITY)
        self._subgraph = Edges.averaging(node_of[source[inside]], node_of[target[inside]])
        self._walker = Walker(self._subgraph)

    def forward(self, rows: Tensor) -> Tensor:
        """Rows of training entities, or NO_ENTITY for a vector of zeros: (k,) -> (k, 100)."""
        shown = self.stand_ins[rows]
        z = torch.cat([self.cluster_vectors[shown], self._nodes()[self.node_of[shown]]], dim=-1)
        return z * (rows != NO_ENTITY)[:, None]

    def loss(self) -> Tensor:
        """L_GS of section 3.3, on a fresh sample of walks."""
        return walk_loss(self._nodes(), *self._walker.sample())

    def table(self) -> Tensor:
        """Every entity's vector: (N, 100)."""
        z_s = self.sage(self.features, self._here(self.edges))
        return torch.cat([self.cluster_vectors, z_s], dim=-1)[self.stand_ins]

    def _nodes(self) -> Tensor:
        z_s: Tensor = self.sage(self.features[self.members], self._here(self._subgraph))
        return z_s

    def _here(self, edges: Edges) -> Edges:
        return Edges(*(part.to(self.features.device) for part in edges))
