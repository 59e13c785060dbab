"""The network in training as a `Model`, so that validation runs the code that users run."""

from dataclasses import asdict, replace
from typing import Any

import torch
from numpy.typing import NDArray

from aspectra.arrays import Floats
from aspectra.model.entity_table import Gate
from aspectra.model.manifest import EntityInfo, Manifest
from aspectra.model.model import Model, Scheme
from aspectra.training.fit.setup import Setup


class TorchRunner:
    def __init__(self, parts: torch.nn.ModuleDict) -> None:
        self._parts = parts.eval()
        self._device = next(parts.parameters()).device

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[Floats]:
        tensors = {name: torch.from_numpy(array).to(self._device) for name, array in inputs.items()}
        with torch.no_grad():
            outputs = self._parts[graph](**tensors)
        return [_array(each) for each in (outputs if isinstance(outputs, tuple) else [outputs])]


def torch_model(setup: Setup, gate: Gate | None = None) -> Model:
    network = setup.network
    manifest = Manifest(
        graphs=network.architecture.graphs,
        max_tokens=setup.recipe.max_tokens,
        pairs=network.architecture.pairs,
        schemes=tuple(setup.schemes),
        architecture={
            "heads": asdict(network.architecture) | {"graphs": list(network.architecture.graphs)},
            "encoder": network.encoder.settings(),
        },
    )
    schemes = {
        info.name: Scheme(info, *map(_array, network.scheme(index)))
        for index, info in enumerate(manifest.schemes)
    }
    entities = None
    if setup.knowledge:
        entities = replace(setup.knowledge.table(), gate=gate)
        notices = (source["notice"] for source in setup.knowledge.graph.facts.sources)
        info = EntityInfo(gate=gate.rule if gate else None, notices=tuple(filter(None, notices)))
        manifest = manifest.model_copy(update={"entities": info})
    if setup.inheritance:
        parent = setup.inheritance.parent
        manifest = manifest.model_copy(update={"decoding": parent.manifest.decoding})
        if parent.entities and not setup.knowledge:
            entities = replace(parent.entities, gate=None)  # the probe is not in the network
    return Model("torch", manifest, setup.segmenter, TorchRunner(network.parts), schemes, entities)


def _array(tensor: torch.Tensor) -> Floats:
    return tensor.detach().float().cpu().numpy()
