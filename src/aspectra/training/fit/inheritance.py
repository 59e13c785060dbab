"""What a fine-tuned model keeps of the model that it starts from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from aspectra.model.manifest import SchemeInfo
from aspectra.model.model import Model
from aspectra.nn.architecture import Architecture
from aspectra.nn.entities.embedding import FixedEntities
from aspectra.nn.network import Network
from aspectra.training.data.aligner import Mention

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
            other_taggers=wanted.other_taggers,
            conditioned=wanted.conditioned if own_graph else stored.get("conditioned", False),
        )

    def entities(self, mentions: Iterable[Mention]) -> FixedEntities | None:
        """The parent's vectors. Fills each item's `links`."""
        if not (table := self.parent.entities):
            return None
        for mention in mentions:
            if link := table.link(*mention.place):
                mention.item.links[mention.tokens] = link.row
        return FixedEntities(torch.from_numpy(table.vectors.rows()))

    def load_schemes(self, network: Network, schemes: Sequence[SchemeInfo]) -> None:
        """Call it once the network has read the descriptions."""
        for index, info in enumerate(schemes):
            stored = self.parent.schemes.get(info.name)
            if stored and stored.info.categories == info.categories:
                network.set_scheme(
                    index, *map(torch.from_numpy, (stored.queries, stored.adjacency))
                )

    def copied_graphs(self) -> dict[str, bytes]:
        names = filter(self.parent.has, _COPIED)
        return {name: (self.folder / f"{name}.onnx").read_bytes() for name in names}
