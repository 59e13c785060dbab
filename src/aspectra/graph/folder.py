"""A graph folder: Parquet tables and a manifest. docs/graphs.md describes the format."""

import glob
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from aspectra.errors import InputError, require_extra
from aspectra.graph.linking.phrases import name_key
from aspectra.system.checksums import sha256
from aspectra.system.paths import StrPath

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

FORMAT = 1
MANIFEST = "graph.json"
TABLES = ("entities", "aliases", "edges", "cluster_edges")
_MOST_SENSES = 40


@dataclass(frozen=True)
class GraphFacts:
    """What a build read and made. `clustered` counts the entities of the largest component."""

    entities: int
    aliases: int
    edges: int
    clustered: int
    clusters: int
    cluster_edges: int
    modularity: float
    sources: list[dict[str, Any]]


@dataclass(frozen=True)
class Usage:
    """What a graph that was built from labels knows of how its names are used.

    `whole_only` are the keys of the names that link only a whole term, and never its head.
    `domains` counts each entity's mentions, by its id, in each source and scheme.
    """

    whole_only: list[str]
    domains: dict[str, dict[str, int]]


@dataclass(frozen=True)
class GraphEntity:
    index: int
    id: str
    label: str
    description: str | None
    cluster: int | None
    degree: int


def connect(path: str = ":memory:", **settings: str) -> "DuckDBPyConnection":
    """A database that never fetches an extension from the network, or draws on the terminal."""
    import duckdb

    offline = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}
    database = duckdb.connect(path, config={**offline, **settings})
    database.execute("SET enable_progress_bar = false")
    return database


def write_manifest(folder: Path, facts: GraphFacts, usage: Usage | None = None) -> None:
    checksums = {table: sha256(folder / f"{table}.parquet") for table in TABLES}
    manifest = {"format": FORMAT, "facts": asdict(facts), "checksums": checksums}
    if usage:
        manifest["usage"] = asdict(usage)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="ascii")


class Graph:
    """A graph folder, checked and open for look-ups. Its tables stay on the disk."""

    def __init__(self, folder: StrPath) -> None:
        require_extra("graph", "Opening a graph", "duckdb")
        folder = Path(folder).expanduser()
        self.facts, self.usage = _checked_manifest(folder)
        self.checksum = sha256(folder / MANIFEST)
        self._database = connect()
        for table in TABLES:
            pattern = glob.escape(str(folder / f"{table}.parquet"))
            self._database.read_parquet(pattern).create_view(table)

    def senses(self, keys: Iterable[str]) -> dict[str, list[GraphEntity]]:
        """For each `name_key` that is known, the entities that it can mean, the likeliest first."""
        found: dict[str, dict[int, GraphEntity]] = {}
        for alias, *entity in self._database.execute(
            "SELECT alias, entity, id, label, description, cluster, degree"
            " FROM aliases JOIN entities USING (entity)"
            r" WHERE regexp_replace(alias, '[^\pL\pN]', '', 'g') IN"
            f" ({_listed(1, 'VARCHAR')}) AND rank < $2 ORDER BY rank, degree DESC, alias",
            [json.dumps(list(filter(None, keys))), _MOST_SENSES],
        ).fetchall():
            found.setdefault(name_key(alias), {}).setdefault(entity[0], GraphEntity(*entity))
        return {key: list(entities.values()) for key, entities in found.items()}

    def best_connected_names(self, entities: int) -> list[str]:
        """The keys of the names of that many entities, from the one with the most edges."""
        aliases = self._database.execute(
            "SELECT alias FROM aliases JOIN (SELECT entity, degree FROM entities"
            " SEMI JOIN aliases USING (entity) ORDER BY degree DESC, entity LIMIT ?)"
            " USING (entity) ORDER BY degree DESC, alias",
            [entities],
        ).fetchall()
        return list(dict.fromkeys(name_key(alias) for (alias,) in aliases))

    def neighbour_labels(self, entities: Sequence[int], most: int) -> dict[int, list[str]]:
        """The labels of each entity's neighbours. Those with few edges say most, and come first."""
        return dict(
            self._database.execute(
                "SELECT a, arg_min(label, degree::BIGINT * 4294967296 + entity, $2)"
                " FROM (SELECT a, b FROM edges UNION ALL SELECT b, a FROM edges)"
                f" JOIN entities ON b = entity WHERE a IN ({_listed(1)}) GROUP BY a",
                [json.dumps(list(entities)), most],
            ).fetchall()
        )

    def edges_between(self, some: Sequence[int], others: Sequence[int]) -> NDArray[np.int64]:
        """(e, 2): the edges with an end in each list. One list twice gives its induced subgraph."""
        return self._edges(
            "WHERE a IN (FROM x) AND b IN (FROM y) UNION FROM ends"
            " WHERE a IN (FROM y) AND b IN (FROM x) ORDER BY a, b",
            some,
            others,
        )

    def edges_near(
        self, first: Sequence[int], second: Sequence[int], most: int
    ) -> NDArray[np.int64]:
        """(e, 2): every edge, or the `most` that touch the `first` entities, then the `second`."""
        return self._edges(
            "ORDER BY 3 * ((a IN (FROM x))::INTEGER + (b IN (FROM x))::INTEGER)"
            " + (a IN (FROM y))::INTEGER + (b IN (FROM y))::INTEGER DESC, hash(a, b), a, b"
            f" LIMIT {most:d}",
            first,
            second,
        )

    def _edges(self, clauses: str, x: Sequence[int], y: Sequence[int]) -> NDArray[np.int64]:
        ends = self._database.execute(
            f"WITH x AS ({_listed(1)}), y AS ({_listed(2)}),"
            f" ends AS NOT MATERIALIZED (SELECT a, b FROM edges) FROM ends {clauses}",
            [json.dumps(list(x)), json.dumps(list(y))],
        ).fetchnumpy()
        return np.stack([np.asarray(ends[end], dtype=np.int64) for end in "ab"], axis=1)

    def cluster_edges(self) -> list[tuple[int, int, float]]:
        """The weighted cluster graph, G_C in the paper."""
        return self._database.execute("SELECT a, b, weight FROM cluster_edges").fetchall()


def _listed(parameter: int, kind: str = "INTEGER") -> str:
    """DuckDB takes a long list many times faster as one JSON string than as a Python list."""
    return f"""SELECT unnest(from_json(${parameter}, '["{kind}"]'))"""


def _checked_manifest(folder: Path) -> tuple[GraphFacts, Usage | None]:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a graph folder. `aspectra graph build` makes one.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError(
                f"The graph in {folder} has format {manifest['format']}, which is newer than this "
                f"Aspectra reads ({FORMAT}). Upgrade Aspectra."
            )
        for table in TABLES:
            if sha256(folder / f"{table}.parquet") != manifest["checksums"][table]:
                raise ValueError(f"{table}.parquet does not match its checksum")
        usage = Usage(**manifest["usage"]) if "usage" in manifest else None
        return GraphFacts(**manifest["facts"]), usage
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The graph in {folder} is damaged: {error}. Build it again.") from None
