"""A model, whichever engine runs its graphs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from aspectra.arrays import Floats
from aspectra.codebook.rules import Rules
from aspectra.model.entity_table import EntityTable
from aspectra.model.language import LanguageCheck
from aspectra.model.manifest import Manifest, SchemeInfo
from aspectra.text.segmenter import Segmenter

# Each graph's inputs and outputs, with their variable axes. A model has the encoder and any of
# the others. The shapes are in docs/model-folder.md.
_STATES = {"states": {1: "tokens"}}
_SPANS = {"spans": {0: "spans", 1: "tokens"}}
_QUERIES = {"queries": {0: "categories"}}
_ADJACENCY = {"adjacency": {1: "categories", 2: "categories"}}
Axes = dict[str, dict[int, str]]
SIGNATURES: dict[str, tuple[Axes, Axes]] = {
    "encoder": ({"ids": {1: "tokens"}}, _STATES),
    "tagger": (_STATES, {"tags": {1: "tokens"}}),
    "polarity": (_STATES | _SPANS | {"entities": {0: "spans"}}, {"polarity": {0: "spans"}}),
    "probe": (_STATES | _SPANS, {"probed": {0: "spans"}}),
    "match": (_STATES | _SPANS | _QUERIES, {"match": {0: "spans", 1: "categories"}}),
    "categories": (
        _STATES | _QUERIES | _ADJACENCY,
        {"presence": {1: "categories"}, "polarity": {1: "categories"}},
    ),
    "judge": ({"ids": {1: "tokens"}}, {"polarity": {}}),
    "describer": (_STATES, {"query": {}}),
    "expression": (
        _STATES | _SPANS | {"keys": {0: "spans"}, "polarities": {0: "spans"}},
        {"ends": _SPANS["spans"]},
    ),
    "expression_tagger": (_STATES, {"tags": {1: "tokens"}}),
    "opinion": (
        _STATES | {"candidates": {0: "candidates"}},
        {name: {0: "candidates"} for name in ("logits", "vectors")},
    ),
    "sentence": (
        _STATES | {"sentences": {0: "sentences"}} | _QUERIES | _ADJACENCY,
        {name: {0: "sentences", 1: "categories"} for name in ("presence", "polarity")},
    ),
    "phrase": (_STATES, {"vector": {}}),
    "ranker": (_STATES | _SPANS | {"kinds": {0: "spans"}}, {"effects": _SPANS["spans"]}),
    "concepts": (
        _STATES | _SPANS | {"words": _SPANS["spans"], "entities": {0: "spans"}},
        {"scores": _SPANS["spans"], "polarity": {0: "spans"}, "significance": {0: "spans"}},
    ),
}
# These read tokens, and are all but the whole of the work.
ENCODERS = ("encoder", "judge")
# The first axis of these graphs' first input may be variable too, for a batch of passes.
BATCHED = ("encoder", "tagger", "categories", "expression_tagger", "opinion", "sentence")


class Runner(Protocol):
    """Runs one of a model's graphs: ONNX Runtime in analysis, torch during training."""

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[Floats]: ...


@dataclass(frozen=True, eq=False)
class Scheme:
    """A set of m categories.

    Hier-GCN knows them by their queries (m, q) and co-occurrence graphs (4, m, m). An opinion's own
    vector knows them by their `places` (m, D + 1): a direction in the shared space, and a bias.

    A codebook adds its `rules`, and `examples`, each a category's row and a text, which the places
    have yet to be fitted to: a `Pipeline` does that.
    """

    info: SchemeInfo
    queries: Floats | None
    adjacency: Floats | None
    places: Floats | None = None
    rules: Rules | None = None
    examples: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that analysis needs. `name` identifies the weights, as in "bundled@3f2a9c".

    With `batches`, its `BATCHED` graphs take several passages at once. `topics` (V, D + 1) are
    the places of the manifest's topics.
    """

    name: str
    manifest: Manifest
    segmenter: Segmenter
    runner: Runner
    schemes: Mapping[str, Scheme]
    entities: EntityTable | None = None
    batches: bool = False
    topics: Floats | None = None

    @property
    def checksum(self) -> str:
        """The part of `name` that stays the same wherever the folder is copied."""
        return self.name.rpartition("@")[2]

    @cached_property
    def language(self) -> LanguageCheck:
        return LanguageCheck(self.manifest.language)

    def has(self, graph: str) -> bool:
        return graph in self.manifest.graphs

    @property
    def finds_expressions(self) -> bool:
        """Whether the opinion is its unit, as in format 2, and not the term or the sentence."""
        return self.manifest.opinions is not None

    @property
    def takes_descriptions(self) -> bool:
        return self.has("describer") or self.has("phrase")

    def encode(self, ids: tuple[int, ...]) -> Floats:
        return self.runner.run("encoder", ids=np.array([ids], dtype=np.int64))[0]

    def place(self, ids: tuple[int, ...]) -> Floats:
        """Where a short phrase lies in the space of opinions and topics: (D,), of length one."""
        vector: Floats = self.runner.run("phrase", states=self.encode(ids))[0][0]
        return vector
