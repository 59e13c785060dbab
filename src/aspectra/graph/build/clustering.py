"""Louvain clusters of a graph's largest component (AR-BERT, section 3.2.1), by NetworKit."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

NO_CLUSTER = -1
# Each sweep reads every edge, and the later ones move so few nodes that modularity stays the same.
_SWEEPS = 5
Ends = NDArray[np.integer]


@dataclass(frozen=True)
class Clustering:
    """Each node's cluster, numbered from the largest, or NO_CLUSTER outside the component."""

    clusters: NDArray[np.int32]
    modularity: float


def cluster(nodes: int, edges: Iterable[tuple[Ends, Ends]], *, threads: int) -> Clustering:
    """`edges` come in chunks, each undirected edge once, so that only the graph holds them all.

    The workers race, so two runs give the same clusters only with one thread.
    """
    import networkit

    # The setting is OpenMP's, which torch and others in this process share.
    before = networkit.getMaxNumberOfThreads()
    networkit.setNumberOfThreads(threads)
    try:
        return _cluster(nodes, edges)
    finally:
        networkit.setNumberOfThreads(before)


def _cluster(nodes: int, edges: Iterable[tuple[Ends, Ends]]) -> Clustering:
    import networkit

    networkit.setSeed(0, False)
    graph = networkit.Graph(nodes)
    for a, b in edges:
        graph.addEdges((a.astype(np.uint64), b.astype(np.uint64)))

    search = networkit.components.ConnectedComponents(graph).run()
    components = np.array(search.getPartition().getVector())
    inside = components == np.bincount(components).argmax()
    del search, components
    # Removing the rest in place spares a second copy of the graph.
    for node in np.flatnonzero(~inside):
        graph.removeNode(int(node))

    partition = networkit.community.PLM(graph, maxIter=_SWEEPS).run().getPartition()
    modularity = float(networkit.community.Modularity().getQuality(partition, graph))
    del graph
    found = np.array(partition.getVector(), dtype=np.uint64)[inside]
    _, numbers, sizes = np.unique(found, return_inverse=True, return_counts=True)
    clusters = np.full(nodes, NO_CLUSTER, dtype=np.int32)
    clusters[inside] = np.argsort(np.argsort(-sizes, kind="stable"))[numbers]
    return Clustering(clusters, modularity)
