"""What a fine-tuned model keeps of the model that it starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from aspectra.model.manifest import SchemeInfo
from aspectra.model.model import Model
from aspectra.nn.architecture import Architecture
from aspectra.nn.entities.embedding import FixedEntities
from aspectra.nn.network import Network

# A short run moves the encoder little, so these are copied and not fitted again.
_COPIED = ("probe", "ranker", "concepts")


@dataclass(frozen=True)
class Inheritance:
    """`parent` is the model in `folder`. Its entities are kept unless the run has its own graph."""

    parent: Model
    folder: Path

    def architecture(self, wanted: Architecture, *, own_graph: bool) -> Architecture:
        """The parent's heads, and any others that the labels teach."""
        stored: Any = self.parent.manifest.architecture["heads"]
        kept = [name for name in stored["graphs"] if name not in _COPIED]
        return replace(
            Architecture(**stored),
            graphs=tuple(dict.fromkeys([*kept, *wanted.graphs])),
            dropout=wanted.dropout,
            topics=wanted.topics,
            other_taggers=wanted.other_taggers,
            conditioned=wanted.conditioned if own_graph else stored.get("conditioned", False),
        )

    def entities(self) -> FixedEntities | None:
        table = self.parent.entities
        return FixedEntities(torch.from_numpy(table.vectors.rows())) if table else None

    def load_schemes(self, network: Network, schemes: Sequence[SchemeInfo]) -> None:
        """The schemes and topics that it shares. Call it once the descriptions have been read."""
        for index, info in enumerate(schemes):
            stored = self.parent.schemes.get(info.name)
            if not stored or stored.info.categories != info.categories:
                continue
            if stored.queries is not None and stored.adjacency is not None:
                arrays = (stored.queries, stored.adjacency)
                network.set_scheme(index, *map(torch.from_numpy, arrays))
            if network.places and stored.places is not None:
                network.places.set_rows(network.scheme_rows[index], torch.from_numpy(stored.places))
        if network.topics and (topics := self.parent.topics) is not None:
            network.topics.set_rows(slice(len(topics)), torch.from_numpy(topics))

    def copied_graphs(self) -> dict[str, bytes]:
        names = filter(self.parent.has, _COPIED)
        return {name: (self.folder / f"{name}.onnx").read_bytes() for name in names}
