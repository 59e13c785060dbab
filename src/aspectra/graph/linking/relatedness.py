"""How near each entity is to a domain's terms, by short random walks over the graph.

This is the idea of personalised PageRank for word senses (Agirre and Soroa 2009). A walk may not
turn straight back, so a sense earns nothing from its own term, and one pass scores every sense.
"""

import numpy as np
from numpy.typing import NDArray

_STEPS = 4
_DECAY = 0.7
# What an entity that no walk reaches is left with, so that the order of senses still counts.
_FLOOR = 1e-9
# Walks gather at hubs. At 1 that would be undone in full, but a hub is also the commoner sense.
_HUB_DISCOUNT = 0.4
# With this power, the scores of a word's senses are in proportion to their odds of being meant.
_SHARPNESS = 1.4


def relatedness(pairs: NDArray[np.int64], seeds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Undirected edges (e, 2), and each node's share of the starts (n,) -> (n,), all positive."""
    source, target = np.concatenate([pairs, pairs[:, ::-1]]).T
    degree = np.maximum(np.bincount(source, minlength=len(seeds)), 1)
    on_edge = seeds[source] / degree[source]
    reached = np.zeros(len(seeds))
    for step in range(_STEPS):
        arrived = np.bincount(target, on_edge, len(seeds))
        reached += arrived * _DECAY**step
        on_edge = (arrived[source] - np.roll(on_edge, len(pairs))) / degree[source]
    scores: NDArray[np.float64] = (np.maximum(reached, 0) + _FLOOR * degree) / degree**_HUB_DISCOUNT
    return scores**_SHARPNESS
