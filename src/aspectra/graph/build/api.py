"""`aspectra.build_graph`: from raw sources to a graph folder."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aspectra.corpora.benchmarks import load_corpus
from aspectra.errors import InputError, OutputError, require_extra
from aspectra.graph.build.clustering import NO_CLUSTER, Clustering, Ends, cluster
from aspectra.graph.build.labels import count_labels, spool_labels
from aspectra.graph.build.numbering import number_entities
from aspectra.graph.build.sources import expand, is_labelled, read_source, size_of
from aspectra.graph.build.spool import SourceCounts, open_spool
from aspectra.graph.folder import MANIFEST, TABLES, GraphFacts, connect, write_manifest
from aspectra.monitor import Monitor
from aspectra.system.atomic import replacing_folder
from aspectra.system.cores import worker_count
from aspectra.system.paths import StrPath, one_or_many

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_DATABASE_MEMORY = "4GB"
_EDGES_IN_A_CHUNK = 4_000_000

# W_C(i, j) is the number of links between two clusters, in either direction, over |i| |j|.
_QUERIES = {
    "entities": """
        SELECT entity, id, label, description, cluster, degree
        FROM described LEFT JOIN membership USING (entity) ORDER BY entity""",
    "aliases": "SELECT alias, rank, entity FROM ranked ORDER BY alias, rank",
    "edges": "SELECT a, b, links FROM edges ORDER BY a, b",
    "cluster_edges": """
        WITH sizes AS (SELECT cluster, count(*) AS size FROM membership GROUP BY cluster),
        between_clusters AS (
            SELECT least(x.cluster, y.cluster) AS a, greatest(x.cluster, y.cluster) AS b,
                   sum(links)::BIGINT AS links
            FROM edges JOIN membership AS x ON edges.a = x.entity
                       JOIN membership AS y ON edges.b = y.entity
            WHERE x.cluster <> y.cluster GROUP BY 1, 2
        )
        SELECT a, b, links, links / (x.size * y.size) AS weight
        FROM between_clusters JOIN sizes AS x ON a = x.cluster JOIN sizes AS y ON b = y.cluster
        ORDER BY a, b""",
}


def build_graph(
    sources: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    language: str = "en",
    threads: int | None = None,
    monitor: Monitor | None = None,
) -> GraphFacts:
    """Turn labelled feedback, DBpedia dumps, WordNet, edge lists or taxonomies into one graph.

    Args:
        sources: Files, folders of files, or benchmarks' names. Of labels that have splits, only
            the training split is read.
        output: The graph folder. Working files go inside it, and an older graph there is replaced
            only when the new one is complete.
        language: Picks among a dump's labels. The list of synonyms and senses for labelled
            feedback is used only with "en".
        threads: For the database and the clustering; all cores by default. Only one thread gives
            the same clusters every time.
        monitor: Is told of progress, and of malformed lines.

    Returns:
        What was read, and the counts of entities, aliases, edges and clusters.
    """
    require_extra("graph", "Building a graph", "duckdb", "networkit")
    import duckdb

    listed = one_or_many(sources)
    paths = expand([Path(each).expanduser() for each in listed])
    folder, workers = Path(output).expanduser(), worker_count(threads)
    try:
        foreign = folder.is_dir() and any(p.name[0] != "." for p in folder.iterdir())
        if folder.is_file() or (foreign and not (folder / MANIFEST).is_file()):
            raise OutputError(f"{folder} exists and is not a graph. Name a new or empty folder.")
        with replacing_folder(folder, [*(f"{t}.parquet" for t in TABLES), MANIFEST]) as work:
            facts = _build(paths, work, language.lower(), workers, monitor or Monitor())
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise OutputError(
            f"Cannot write the graph to {folder}: {error}. "
            "The build needs about as much free space as its sources take unpacked."
        ) from None
    return facts


def _build(
    paths: Sequence[Path], work: Path, language: str, threads: int, monitor: Monitor
) -> GraphFacts:
    labelled = list(filter(is_labelled, paths))
    corpora = [load_corpus(str(path), split="train") for path in labelled]
    paths = [path for path in paths if path not in labelled]
    sources = list(map(count_labels, corpora))
    with (
        open_spool(work) as spool,
        monitor.task("Reading", total=sum(map(size_of, paths)), unit="bytes") as advance,
    ):
        usage = spool_labels(corpora, spool, language) if corpora else None
        sources += [read_source(path, spool, advance, language) for path in paths]
    for counts in sources:
        _report(counts, monitor)

    def opened() -> "DuckDBPyConnection":
        path = str(work / "graph.duckdb")
        return connect(path, memory_limit=_DATABASE_MEMORY, threads=str(threads))

    monitor.note("Numbering the entities and resolving redirects.")
    with opened() as database:
        number_entities(database, work)
        entities, edges = _count(database, "described"), _count(database, "edges")
    if not edges:
        raise InputError(
            "The sources hold no link between two entities. A DBpedia build needs its page links, "
            "and labels need aspects that share a topic, a category or a text; "
            "the other formats are in docs/graphs.md."
        )

    def chunks() -> Iterator[tuple[Ends, Ends]]:
        # The database is closed again before Louvain runs, which needs the memory.
        with opened() as database:
            for start in range(0, edges, _EDGES_IN_A_CHUNK):
                query = "SELECT a, b FROM edges WHERE rowid >= ? AND rowid < ? ORDER BY a, b"
                ends = database.execute(query, [start, start + _EDGES_IN_A_CHUNK]).fetchnumpy()
                yield np.asarray(ends["a"]), np.asarray(ends["b"])

    monitor.note(f"Clustering {entities:,} entities and {edges:,} edges.")
    clustering = cluster(entities, chunks(), threads=threads)

    monitor.note("Writing the tables.")
    with opened() as database:
        rows = _write_tables(database, clustering, work)
    facts = GraphFacts(
        **rows,
        clustered=int((clustering.clusters != NO_CLUSTER).sum()),
        clusters=int(clustering.clusters.max()) + 1,
        modularity=round(clustering.modularity, 4),
        sources=[asdict(counts) for counts in sources],
    )
    write_manifest(work, facts, usage)
    return facts


def _write_tables(
    database: "DuckDBPyConnection", clustering: Clustering, work: Path
) -> dict[str, int]:
    inside = np.flatnonzero(clustering.clusters != NO_CLUSTER).astype(np.int32)
    database.register("found", {"entity": inside, "cluster": clustering.clusters[inside]})
    database.execute("CREATE TABLE membership AS SELECT * FROM found")
    rows = {}
    for table, query in _QUERIES.items():
        copy = f"COPY ({query}) TO ? (FORMAT parquet, COMPRESSION zstd)"
        [(rows[table],)] = database.execute(copy, [str(work / f"{table}.parquet")]).fetchall()
    return rows


def _count(database: "DuckDBPyConnection", table: str) -> int:
    return int(database.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0])


def _report(counts: SourceCounts, monitor: Monitor) -> None:
    unused = f", {counts.unused:,} of no use to the graph" if counts.unused else ""
    unit = "texts" if counts.kind == "labels" else "lines"
    monitor.note(f"{counts.name} ({counts.kind}): {counts.lines:,} {unit}{unused}.")
    if counts.malformed:
        lines = ", ".join(f"{line:,}" for line in counts.first_malformed)
        monitor.warn(
            f"{counts.name}: malformed lines left out: {counts.malformed:,}, starting with {lines}."
        )
