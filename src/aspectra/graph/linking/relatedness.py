"""How well each entity fits a domain's terms, by short random walks or by counted usage.

The walks are the idea of personalised PageRank for word senses (Agirre and Soroa 2009). One may not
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
# A labelled domain that is a tenth less like a corpus counts less than half as much for it.
_LIKENESS_POWER = 8
# Every domain keeps this much of the others' usage, so that a sentence's words can still win.
_OTHER_DOMAINS = 0.02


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


def shares_by_usage(uses: NDArray[np.int64], seeds: NDArray[np.float64]) -> NDArray[np.float64]:
    """In the place of walks, where a graph has counted each sense's mentions in S labelled domains.

    Counts (S, n) and each corpus's terms (D, n) -> (n, D), from the domains that are most like it.
    """
    shares = uses / np.maximum(uses.sum(axis=1, keepdims=True), 1)
    weights = (seeds @ np.sqrt(shares).T) ** _LIKENESS_POWER
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    mixed: NDArray[np.float64] = weights @ shares + _OTHER_DOMAINS * shares.mean(axis=0) + _FLOOR
    return mixed.T
