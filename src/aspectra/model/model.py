"""A model, whichever engine runs its graphs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from aspectra.arrays import Floats
from aspectra.model.entity_table import EntityTable
from aspectra.model.manifest import Manifest, SchemeInfo
from aspectra.text.passages import Segmenter

# Each graph's inputs and outputs, with their variable axes. A model has the encoder and any of
# the others. The shapes are in docs/model-folder.md.
_STATES = {"states": {1: "tokens"}}
_SPANS = {"spans": {0: "spans", 1: "tokens"}}
_QUERIES = {"queries": {0: "categories"}}
Axes = dict[str, dict[int, str]]
SIGNATURES: dict[str, tuple[Axes, Axes]] = {
    "encoder": ({"ids": {1: "tokens"}}, _STATES),
    "tagger": (_STATES, {"tags": {1: "tokens"}}),
    "polarity": (_STATES | _SPANS | {"entities": {0: "spans"}}, {"polarity": {0: "spans"}}),
    "probe": (_STATES | _SPANS, {"probed": {0: "spans"}}),
    "match": (_STATES | _SPANS | _QUERIES, {"match": {0: "spans", 1: "categories"}}),
    "categories": (
        _STATES | _QUERIES | {"adjacency": {1: "categories", 2: "categories"}},
        {"presence": {1: "categories"}, "polarity": {1: "categories"}},
    ),
    "judge": ({"ids": {1: "tokens"}}, {"polarity": {}}),
    "describer": (_STATES, {"query": {}}),
    "expression": (
        _STATES | _SPANS | {"keys": {0: "spans"}, "polarities": {0: "spans"}},
        {"ends": _SPANS["spans"]},
    ),
    "ranker": (_STATES | _SPANS | {"kinds": {0: "spans"}}, {"effects": _SPANS["spans"]}),
    "concepts": (
        _STATES | _SPANS | {"words": _SPANS["spans"], "entities": {0: "spans"}},
        {"scores": _SPANS["spans"], "polarity": {0: "spans"}, "significance": {0: "spans"}},
    ),
}
# The first axis of these graphs' first input, and of their outputs, may be variable too.
BATCHED = ("encoder", "tagger", "categories")


class Runner(Protocol):
    """Runs one of a model's graphs: ONNX Runtime in analysis, torch during training."""

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[Floats]: ...


@dataclass(frozen=True, eq=False)
class Scheme:
    """A set of m categories, with their queries (m, q) and co-occurrence graphs (4, m, m)."""

    info: SchemeInfo
    queries: Floats
    adjacency: Floats


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that analysis needs. `name` identifies the weights, as in "bundled@3f2a9c".

    With `batches`, its `BATCHED` graphs take several passages at once.
    """

    name: str
    manifest: Manifest
    segmenter: Segmenter
    runner: Runner
    schemes: Mapping[str, Scheme]
    entities: EntityTable | None = None
    batches: bool = False

    @property
    def checksum(self) -> str:
        """The part of `name` that stays the same wherever the folder is copied."""
        return self.name.rpartition("@")[2]

    def has(self, graph: str) -> bool:
        return graph in self.manifest.graphs

    def encode(self, ids: tuple[int, ...]) -> Floats:
        return self.runner.run("encoder", ids=np.array([ids], dtype=np.int64))[0]


class _Remembering:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._seen: dict[tuple[object, ...], tuple[object, list[Floats]]] = {}

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[Floats]:
        # States and schemes are large, and come back as the same arrays. Holding on to them
        # keeps their ids from being reused.
        large = ("states", "queries", "adjacency")
        key = (graph, *(id(a) if name in large else a.tobytes() for name, a in inputs.items()))
        if key not in self._seen:
            self._seen[key] = (inputs, self._runner.run(graph, **inputs))
        return self._seen[key][1]


def remembering(model: Model) -> Model:
    """A model that runs each graph on the same inputs only once, and keeps every result."""
    return replace(model, runner=_Remembering(model.runner), batches=False)
