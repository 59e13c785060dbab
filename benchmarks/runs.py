"""What the benchmarks that train have in common: a model made once, and a line for each result."""

import json
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from aspectra.cli.console import ConsoleMonitor
from aspectra.opinions import Example
from aspectra.training.data.validation_sets import ValidationSet
from aspectra.training.fit.loop import precision_of
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.validation import validate
from aspectra.training.recipe import load_recipe
from aspectra.training.run import run

RESULTS = Path(__file__).parent / "results"
# The papers' recipes, scaled down to a few minutes on one core.
SMALL = {
    "encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "adapted": False,
    "training.epochs": 3,
    "training.batch_size": 16,
    "training.rate": 1e-4,
    "training.head_rate": 1e-3,
    "training.freeze_word_embeddings": True,
}


def trained(folder: Path, recipe: str, labels: str, changes: dict[str, Any]) -> Path:
    """Train into `folder`, unless an earlier call did. No test sentence is trained on."""
    if not (folder / "manifest.json").exists():
        data = {"corpora": [{"labels": labels}], "data.exclude": [labels]}
        folder.parent.mkdir(parents=True, exist_ok=True)
        settings = load_recipe(recipe, SMALL | data | changes)
        run(settings, folder, ConsoleMonitor(), keep_checkpoint=True)
    return folder


def right_terms(setup: Setup, examples: list[Example]) -> list[bool]:
    """Whether the network in training is right about each given term."""
    with torch.autocast("cpu", enabled=precision_of(setup.recipe.training) == "bf16"):
        [(_, found)] = validate(setup, sets=[ValidationSet("", None, examples)])
    return found.right_terms()


def percent(flags: Iterable[bool]) -> float:
    return round(100 * fmean(flags), 2)


def record(name: str, key: dict[str, Any], figures: dict[str, Any]) -> None:
    """Put a line in results/NAME.jsonl, in the place of an older one with the same key."""
    lines = [line for line in recorded(name) if not key.items() <= line.items()]
    lines.append(key | figures)
    print(json.dumps(lines[-1]))
    (RESULTS / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def is_recorded(name: str, key: dict[str, Any]) -> bool:
    return any(key.items() <= line.items() for line in recorded(name))


def recorded(name: str) -> list[dict[str, Any]]:
    path = RESULTS / f"{name}.jsonl"
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
