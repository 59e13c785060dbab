"""A graph folder: Parquet tables and a manifest. docs/graphs.md describes the format."""

import glob
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aspectra.errors import InputError, require_extra
from aspectra.files.source import StrPath
from aspectra.graph.spool import alias_key

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

FORMAT = 1
MANIFEST = "graph.json"
TABLES = ("entities", "aliases", "edges", "cluster_edges")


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


def write_manifest(folder: Path, facts: GraphFacts) -> None:
    checksums = {table: _sha256(folder / f"{table}.parquet") for table in TABLES}
    manifest = {"format": FORMAT, "facts": asdict(facts), "checksums": checksums}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="ascii")


class Graph:
    """A graph folder, checked and open for look-ups. Its tables stay on the disk."""

    def __init__(self, folder: StrPath) -> None:
        require_extra("graph", "Opening a graph", "duckdb")
        folder = Path(folder)
        self.facts = _checked_facts(folder)
        self._database = connect()
        for table in TABLES:
            pattern = glob.escape(str(folder / f"{table}.parquet"))
            self._database.read_parquet(pattern).create_view(table)

    def candidates(self, names: Iterable[str]) -> dict[str, list[GraphEntity]]:
        """The entities that each name can stand for, the likeliest first."""
        keys = {name: alias_key(name) for name in names}
        found: dict[str, list[GraphEntity]] = {}
        for alias, *entity in self._database.execute(
            "SELECT alias, entity, id, label, description, cluster, degree"
            " FROM aliases JOIN entities USING (entity)"
            " WHERE alias IN (SELECT unnest(?::VARCHAR[])) ORDER BY alias, rank",
            [list(keys.values())],
        ).fetchall():
            found.setdefault(alias, []).append(GraphEntity(*entity))
        return {name: found.get(key, []) for name, key in keys.items()}

    def edges_among(self, entities: Sequence[int]) -> list[tuple[int, int]]:
        """The edges of the subgraph that these entities induce, G_s in the paper."""
        return self._database.execute(
            "SELECT a, b FROM edges WHERE a IN (SELECT unnest($1::INTEGER[]))"
            " AND b IN (SELECT unnest($1::INTEGER[])) ORDER BY a, b",
            [list(entities)],
        ).fetchall()

    def cluster_edges(self) -> list[tuple[int, int, float]]:
        """The weighted cluster graph, G_C in the paper."""
        return self._database.execute("SELECT a, b, weight FROM cluster_edges").fetchall()


def _checked_facts(folder: Path) -> GraphFacts:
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
            if _sha256(folder / f"{table}.parquet") != manifest["checksums"][table]:
                raise ValueError(f"{table}.parquet does not match its checksum")
        return GraphFacts(**manifest["facts"])
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The graph in {folder} is damaged: {error}. Build it again.") from None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
