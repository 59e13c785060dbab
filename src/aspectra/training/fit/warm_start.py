"""Read a model folder's weights back into torch, so that training can carry on from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from aspectra.errors import ModelError
from aspectra.model.folder import TOKENIZER, load_model, model_folder
from aspectra.model.manifest import SchemeInfo
from aspectra.model.model import Model
from aspectra.nn.network import Network
from aspectra.training.fit.encoders import build_encoder
from aspectra.training.fit.weights import Fitted, weights_beside

# The heads that mean the same in any run. The probe and the explainers are always fitted anew.
_CARRIED = (
    *("tagger", "polarity", "match", "categories", "describer", "expression"),
    *("expression_tagger", "opinion", "sentence", "phrase"),
)


@dataclass(frozen=True)
class WarmStart:
    model: Model
    folder: Path
    transformer: Any
    tokenizer_json: str
    heads: dict[str, Tensor]

    def load_heads(self, parts: nn.ModuleDict, *, same_entities: bool) -> None:
        """A head takes the stored weights only if all that it shares with them are of its size."""
        # What one model learned about its entity vectors says nothing about another's.
        fresh = () if same_entities else ("polarity.entity.", "polarity.ask.", "polarity.answer.")
        heads = {name: weight for name, weight in self.heads.items() if not name.startswith(fresh)}
        for name, part in parts.items():
            own = part.state_dict()
            shared = {k: heads[f"{name}.{k}"] for k in own if f"{name}.{k}" in heads}
            if all(own[key].shape == shared[key].shape for key in shared):
                part.load_state_dict(shared, strict=False)

    def lend_hier_gcn(self, network: Network, schemes: Sequence[SchemeInfo]) -> None:
        """Start a network's reading of sentences from this format-1 model's, and its queries."""
        own = {
            k.removeprefix("categories."): v
            for k, v in self.heads.items()
            if k.startswith("categories.")
        }
        try:
            # Some folders were written before the head had this weight.
            network.parts["sentence"].load_state_dict({"evidence": torch.zeros(1)} | own)
        except RuntimeError:
            raise ModelError(
                f"The Hier-GCN of {self.folder} is not of this recipe's size. Give [categories] "
                "the settings that it was trained with, or switch distil.retain off."
            ) from None
        for index, info in enumerate(schemes):
            if (scheme := self.model.schemes.get(info.name)) and scheme.info.names == info.names:
                network.set_scheme(index, torch.tensor(scheme.queries), network.scheme(index)[1])


def warm_start(encoder: str) -> WarmStart | None:
    """None unless `encoder` is a bundled model's name or a model folder."""
    if (folder := model_folder(encoder)) is None:
        return None
    model = load_model(folder)
    manifest = model.manifest
    settings: Any = manifest.architecture["encoder"]
    stored_heads: Any = manifest.architecture["heads"]
    kinds = (stored_heads.get("term_head", "linear"), stored_heads.get("category_head", "hier-gcn"))
    if "lstm" in settings or kinds != ("linear", "hier-gcn"):
        raise ModelError(
            f"{encoder} is one of the papers' baselines. Training cannot start from it."
        )
    transformer, stored = build_encoder(settings), _weights(folder, model)
    try:
        transformer.load_state_dict(
            {k: stored[f"encoder.transformer.{k}"] for k in transformer.state_dict()}
        )
    except KeyError as error:
        raise ModelError(
            f"Training cannot start from {encoder}: its encoder has no weight {error}. "
            "Name a Hugging Face encoder."
        ) from None
    heads = {name: weight for name, weight in stored.items() if name.partition(".")[0] in _CARRIED}
    return WarmStart(model, folder, transformer, (folder / TOKENIZER).read_text("utf-8"), heads)


def _weights(folder: Path, model: Model) -> dict[str, Tensor]:
    """The float weights that the model was exported from if they were kept, or else its own."""
    fitted = Fitted.load(weights_beside(folder))
    if fitted and fitted.fingerprint == model.manifest.architecture.get("fitted"):
        return {name.removeprefix("parts."): weight for name, weight in fitted.network.items()}
    return {
        f"{graph}.{name}": weight
        for graph in filter(model.has, ("encoder", *_CARRIED))
        for name, weight in stored_weights((folder / f"{graph}.onnx").read_bytes()).items()
    }


def stored_weights(content: bytes) -> dict[str, Tensor]:
    """A graph's weights as floats, under their torch names. `quantise` describes the int8 ones."""
    graph = onnx.load_from_string(content).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    weights = {}
    for name, values in stored.items():
        if f"{name}.input_scale" in stored:
            values = values.T * stored[f"{name}.scale"][:, None] * stored[f"{name}.input_scale"]
        elif values.dtype == np.int8:
            values = values * stored[f"{name}.scale"]
        weights[name] = torch.tensor(values)
    # The exporter stores equal tensors once, and copies the first to the others' names.
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    return weights
