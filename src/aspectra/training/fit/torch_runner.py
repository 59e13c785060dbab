"""The network in training as a `Model`, so that validation runs the code that users run."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from aspectra.arrays import Floats
from aspectra.model.entity_table import Gate
from aspectra.model.manifest import EntityInfo, Manifest, OpinionRules
from aspectra.model.model import ENCODERS, Model, Scheme
from aspectra.training.data.batches import encode_all
from aspectra.training.fit.setup import Setup


class TorchRunner:
    """The encoders run where they are trained. The heads are too small to gain by a GPU."""

    def __init__(self, parts: torch.nn.ModuleDict) -> None:
        self._device = next(parts.eval().parameters()).device
        stay = parts.keys() if self._device.type == "cpu" else ENCODERS
        self._parts = {k: v if k in stay else copy.deepcopy(v).cpu() for k, v in parts.items()}
        self._encoded: dict[tuple[int, ...], Floats] = {}

    def encode_ahead(self, rows: Sequence[tuple[int, ...]], pad_id: int) -> None:
        """Padded batches are several times quicker than the passes that a pipeline asks for."""
        states = encode_all(self._parts["encoder"], rows, pad_id)
        self._encoded = dict(zip(rows, map(_array, states), strict=True))

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[Floats]:
        rows = [*map(tuple, inputs["ids"].tolist())] if graph == "encoder" else []
        if rows and all(row in self._encoded for row in rows):
            return [np.stack([self._encoded[row] for row in rows])]
        device = self._device if graph in ENCODERS else "cpu"
        tensors = {name: torch.from_numpy(array).to(device) for name, array in inputs.items()}
        with torch.no_grad():
            outputs = self._parts[graph](**tensors)
        return [_array(each) for each in (outputs if isinstance(outputs, tuple) else [outputs])]


def described(setup: Setup) -> dict[str, Any]:
    """What a manifest says of the architecture."""
    network = setup.network
    return {"heads": network.architecture.stored(), "encoder": network.encoder.settings()}


def torch_model(setup: Setup, gate: Gate | None = None) -> Model:
    network, subjects, recipe = setup.network, setup.prepared.subjects, setup.recipe
    manifest = Manifest(
        graphs=network.architecture.graphs,
        max_tokens=setup.base.max_tokens,
        pairs=network.architecture.pairs,
        schemes=tuple(setup.schemes),
        architecture=described(setup),
        opinions=OpinionRules() if subjects else None,
        topics=tuple(subjects.vocabulary) if subjects else None,
    )
    places = _array(network.places.table()) if network.places else None
    schemes = {}
    for index, info in enumerate(manifest.schemes):
        queries, adjacency = map(_array, network.scheme(index))
        own = None if places is None else places[network.scheme_rows[index]]
        schemes[info.name] = Scheme(info, queries, adjacency, own)
    entities = None
    if setup.knowledge:
        entities = replace(setup.knowledge.table(), gate=gate)
        notices = dict.fromkeys(source["notice"] for source in setup.knowledge.sources)
        facts = EntityInfo(gate=gate.rule if gate else None, notices=tuple(filter(None, notices)))
        manifest = manifest.model_copy(update={"entities": facts})
    if setup.inheritance:
        parent = setup.inheritance.parent
        rules = {"decoding": parent.manifest.decoding, "opinions": parent.manifest.opinions}
        manifest = manifest.model_copy(update=rules)
        if parent.entities and not setup.knowledge:
            entities = replace(parent.entities, gate=None)  # the probe is not in the network
    return Model(
        "torch",
        manifest,
        setup.base.segmenter,
        TorchRunner(network.parts),
        schemes,
        entities,
        batches=not (recipe.is_baseline or recipe.reads_pairs),
        topics=_array(network.topics.table()) if network.topics else None,
    )


def _array(tensor: torch.Tensor) -> Floats:
    return tensor.detach().float().cpu().numpy()
