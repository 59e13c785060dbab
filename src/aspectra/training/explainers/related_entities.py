"""Turn a trained PGExplainer into the tables that analysis looks up."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from aspectra.arrays import Int8Rows
from aspectra.model.entity_table import Reasons
from aspectra.nn.entities.embedding import EntityEmbedding
from aspectra.nn.entities.graphsage import WIDTH
from aspectra.nn.explainers.pg_explainer import BUDGET, PgExplainer, Trees, masked_vectors, unroll

_ENTITIES_AT_ONCE = 256


@torch.no_grad()
def tabulate(explainer: PgExplainer, embedding: EntityEmbedding, uses: Counter[int]) -> Reasons:
    """`uses` counts each entity's training mentions, which break ties."""
    count = len(embedding.features)
    related, scores = np.full((count, BUDGET), -1, np.int32), np.zeros((count, BUDGET), np.float16)
    alone, removed = torch.zeros(2, count, WIDTH)
    degrees = embedding.edges.target.bincount().tolist()
    for rows in embedding.edges.target.unique().split(_ENTITIES_AT_ONCE):
        trees = unroll(embedding.edges, rows)
        chosen = explanation_edges(trees, explainer.weights(trees))
        kept, left = masks(trees, chosen)
        alone[rows] = masked_vectors(embedding, trees, kept)[:, WIDTH:]
        removed[rows] = masked_vectors(embedding, trees, left)[:, WIDTH:]
        for root, row in enumerate(rows.tolist()):
            best: dict[int, float] = {}
            for (node, near), weight in chosen[root].items():
                # A second hop is one of the many messages that its neighbour averages.
                best.setdefault(node, weight if near == row else weight / degrees[near])
            ranked = sorted(sorted(best, key=uses.__getitem__), key=best.__getitem__)[::-1]
            related[row, : len(ranked)] = ranked
            scores[row, : len(ranked)] = [best[node] / sum(best.values()) for node in ranked]
    return Reasons(related, scores, Int8Rows.of(alone.numpy()), Int8Rows.of(removed.numpy()))


def explanation_edges(trees: Trees, scores: Tensor) -> dict[int, dict[tuple[int, int], float]]:
    """Each root's best edges, best first, as (far end, near end).

    A second hop reaches the root only through a first, so it scores no more than that one.
    """
    parent = trees.edges.target - trees.roots
    scores = torch.where(parent < 0, scores, torch.minimum(scores, scores[parent.clamp(min=0)]))
    order = scores.argsort(descending=True, stable=True)
    order = order[(trees.ends[0] != trees.rows[trees.root])[order]]
    columns = (trees.root, *trees.ends, scores)
    chosen: dict[int, dict[tuple[int, int], float]] = defaultdict(dict)
    for root, far, near, score in zip(*(each[order].tolist() for each in columns), strict=True):
        if len(chosen[root]) < BUDGET and (near, far) not in chosen[root]:
            chosen[root][far, near] = score
    return chosen


def masks(
    trees: Trees, chosen: Mapping[int, Mapping[tuple[int, int], float]]
) -> tuple[Tensor, Tensor]:
    """The explanation's edges alone; and the graph without its nodes, but for the root."""
    ends = torch.full((trees.roots, BUDGET, 2), -1)
    for root, edges in chosen.items():
        ends[root, : len(edges)] = torch.tensor(list(edges)).reshape(-1, 2)
    far, near = ends[trees.root].unbind(dim=-1)
    a, b = (end[:, None] for end in trees.ends)
    kept = ((a == far) & (b == near) | (b == far) & (a == near)).any(dim=1)
    return kept.float(), (~((a == far) | (b == far)).any(dim=1)).float()
