import json

import pytest

from aspectra.training.entities import gate
from aspectra.training.entities import prepare as knowledge
from aspectra.training.export import onnx as export

from helpers import write


@pytest.fixture(autouse=True, scope="session")
def short_fitting():
    """The tiny graph and labels need far less work than real ones."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(knowledge, "_PRETRAINING_STEPS", 20)
        patch.setattr(gate, "_STEPS", 150)
        patch.setattr(export, "_CHECKED_PASSAGES", 40)
        yield


@pytest.fixture
def papers(tmp_path, tiny_encoder):
    """A packaged recipe, at the size of the tiny encoder. Each keyword adds to a section."""

    def scaled(name, rate=1e-2, epochs=5, **sections):
        sections["lstm"] = "width = 8"
        rates = f"rate = {rate}\nhead_rate = {rate}"
        sections["training"] = f"epochs = {epochs}\nbatch_size = 8\ndropout = 0.0\n{rates}"
        lines = [f'extends = "{name}"', f"encoder = {json.dumps(str(tiny_encoder))}"]
        lines += ["max_tokens = 32", *(f"[{key}]\n{sections[key]}" for key in sections)]
        return write(tmp_path / f"{name}.toml", "\n".join(lines))

    return scaled
