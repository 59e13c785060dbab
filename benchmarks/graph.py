"""Time Louvain clustering, or a whole graph build, on a generated graph of DBpedia's shape.

    python benchmarks/graph.py cluster --scale 1
    python benchmarks/graph.py build --scale 0.1

Scale 1 is the AR-BERT paper's 22.5 million nodes and 173 million edges. Each run adds a line to
benchmarks/results/graph.jsonl. Run it on an idle machine, on Linux or macOS.
"""

import argparse
import gzip
import json
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from aspectra import build_graph
from aspectra.graph.build.clustering import NO_CLUSTER, Ends, cluster
from aspectra.system.cores import worker_count

NODES, EDGES = 22_500_000, 173_000_000
LEAVING_SHARE = 0.3
BLOCK = 250_000
RESULTS = Path(__file__).parent / "results" / "graph.jsonl"


def generate(nodes: int, edges: int) -> Iterator[tuple[Ends, Ends]]:
    """Distinct edges, in chunks.

    Community sizes follow a power law from 200 up, 30% of the edges leave their community, and
    both kinds favour hubs. Nodes are renumbered at random, so that neighbours are not near each
    other in memory.
    """
    random = np.random.default_rng(0)
    sizes = np.minimum(200 * (1 + random.pareto(1.0, nodes // 200)), nodes // 50).astype(np.int64)
    bounds = np.unique(np.minimum(np.concatenate([[0], np.cumsum(sizes)]), nodes))
    names = random.permutation(nodes).astype(np.int32)
    made = 0
    for start in range(0, nodes, BLOCK):
        stop = min(start + BLOCK, nodes)
        wanted = edges * stop // nodes - made
        later = random.integers(start, stop, int(wanted * 1.3))
        first = bounds[np.searchsorted(bounds, later, side="right") - 1]
        first[random.random(len(later)) < LEAVING_SHARE] = 0
        # An edge always leads to an earlier node, so no two blocks can make the same one.
        earlier = first + ((later - first) * random.random(len(later)) ** 3).astype(np.int64)
        pairs = np.unique((later * nodes + earlier)[earlier < later])
        pairs = random.permutation(pairs)[:wanted]
        made += len(pairs)
        yield names[pairs // nodes], names[pairs % nodes]


def time_clustering(nodes: int, edges: int, folder: Path) -> dict[str, float]:
    files = []
    for number, chunk in enumerate(generate(nodes, edges)):
        files.append(folder / f"{number}.npy")
        np.save(files[-1], chunk)
    started = time.perf_counter()
    found = cluster(nodes, (tuple(np.load(file)) for file in files), threads=worker_count(None))
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "nodes": nodes,
        "edges": sum(np.load(file, mmap_mode="r").shape[1] for file in files),
        "clustered": int((found.clusters != NO_CLUSTER).sum()),
        "clusters": int(found.clusters.max()) + 1,
        "modularity": round(found.modularity, 4),
    }


def time_build(nodes: int, edges: int, folder: Path) -> dict[str, float]:
    page = "<http://dbpedia.org/resource/Generated_page_{}>"
    link = f"{page} <http://dbpedia.org/ontology/wikiPageWikiLink> {page} .\n"
    label = f'{page} <http://www.w3.org/2000/01/rdf-schema#label> "Generated page {{}}"@en .\n'
    with gzip.open(folder / "dump.ttl.gz", "wt", compresslevel=1) as dump:
        dump.writelines(label.format(node, node) for node in range(nodes))
        for a, b in generate(nodes, edges):
            dump.writelines(map(link.format, a.tolist(), b.tolist()))
    started = time.perf_counter()
    facts = build_graph(folder / "dump.ttl.gz", folder / "graph")
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "nodes": facts.entities,
        "edges": facts.edges,
        "clustered": facts.clustered,
        "clusters": facts.clusters,
        "modularity": facts.modularity,
        "folder_mb": round(sum(f.stat().st_size for f in (folder / "graph").iterdir()) / 1e6),
    }


def main() -> None:
    tasks = {"cluster": time_clustering, "build": time_build}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--scale", type=float, default=0.1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        size = (round(NODES * options.scale), round(EDGES * options.scale))
        figures = tasks[options.task](*size, Path(folder))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    setting = {"task": options.task, "graph": "generated", "threads": worker_count(None)}
    line = json.dumps(setting | figures | {"peak_gb": round(peak / 1e9, 2)})
    print(line)
    RESULTS.parent.mkdir(exist_ok=True)
    with RESULTS.open("a") as results:
        print(line, file=results)


if __name__ == "__main__":
    main()
