"""Save and restore a run. Checkpoints are safetensors, because torch's own are pickles."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from aspectra.errors import OutputError
from aspectra.system.atomic import replacing


@dataclass
class Progress:
    """How far a run is: its steps, each finished epoch's validation score, the best weights."""

    step: int = 0
    scores: list[float] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class Checkpoint:
    """One file, replaced atomically. `fingerprint` stands for the recipe and the data."""

    path: Path
    fingerprint: str

    @classmethod
    def beside(cls, folder: Path, fingerprint: str) -> Self:
        return cls(folder.with_name(f"{folder.name}.checkpoint"), fingerprint)

    def save(self, network: nn.Module, optimizer: Optimizer, progress: Progress) -> None:
        groups = {"network": network.state_dict(), "best": progress.best}
        groups |= {f"optimizer{i}": state for i, state in optimizer.state_dict()["state"].items()}
        tensors = {
            f"{group}/{name}": tensor.detach().cpu().contiguous().clone()
            for group, named in groups.items()
            for name, tensor in named.items()
        }
        counters = asdict(Progress(progress.step, progress.scores))
        metadata = {"fingerprint": self.fingerprint, "progress": json.dumps(counters)}
        with replacing(self.path) as partial:
            save_file(tensors, partial, metadata)

    def restore(self, network: nn.Module, optimizer: Optimizer) -> Progress | None:
        """Load this run's state; None if the file is missing, damaged or another run's."""
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
                if metadata.get("fingerprint") != self.fingerprint:
                    return None
                for key in file.keys():  # noqa: SIM118 - the handle is not iterable
                    group, _, name = key.partition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except (FileNotFoundError, SafetensorError):
            return None
        network.load_state_dict(groups.pop("network"))
        progress = Progress(**json.loads(metadata["progress"]) | {"best": groups.pop("best", {})})
        state = {int(group.removeprefix("optimizer")): named for group, named in groups.items()}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        return progress


@contextmanager
def writing() -> Iterator[None]:
    """Report a failure to write a checkpoint or a run's result as the user's error."""
    try:
        yield
    except (OSError, SafetensorError) as error:
        raise OutputError(
            f"Cannot write the model or its checkpoint ({error}). Mend that, and run the same "
            "command to resume."
        ) from None
