"""What the fit stage leaves: float weights beside the model's folder, as safetensors."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from aspectra.errors import InputError
from aspectra.system.atomic import replacing

_FACTS = ("fingerprint", "architecture", "scores", "final_score", "gate_validation")


def weights_beside(folder: Path) -> Path:
    folder = folder.resolve()
    return folder.with_name(f"{folder.name}.weights")


@dataclass(frozen=True)
class Fitted:
    """A trained network. `fingerprint` stands for its recipe and data.

    `architecture` is as in a manifest. `scores` are the scored epochs', and `final_score` is that
    of these weights with their gate. `extras` are the gate's directions and the space's projection.
    """

    fingerprint: str
    architecture: dict[str, Any]
    scores: list[float]
    final_score: float
    gate_validation: list[bool]
    network: dict[str, Tensor]
    extras: dict[str, Tensor] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        tensors = {
            f"{group}/{name}": tensor.detach().cpu().contiguous().clone()
            for group, named in (("network", self.network), ("extras", self.extras))
            for name, tensor in named.items()
        }
        facts = json.dumps({name: getattr(self, name) for name in _FACTS})
        with replacing(path) as partial:
            save_file(tensors, partial, {"facts": facts})

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if the file is missing or damaged."""
        groups: dict[str, Any] = {"network": {}, "extras": {}}
        try:
            with safe_open(path, "pt") as file:
                facts = json.loads((file.metadata() or {})["facts"])
                for key in file.keys():  # noqa: SIM118 - the handle is not iterable
                    group, _, name = key.partition("/")
                    groups[group][name] = file.get_tensor(key)
        except (FileNotFoundError, SafetensorError, KeyError):
            return None
        return cls(**facts, **groups)


def load_teacher(name: str) -> Fitted:
    path = weights_beside(Path(name).expanduser())
    if (fitted := Fitted.load(path)) is None:
        raise InputError(
            f"The teacher's float weights are not in {path}. Train it with --keep-checkpoint."
        )
    return fitted
