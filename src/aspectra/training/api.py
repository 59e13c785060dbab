"""`aspectra.train`. This module loads no torch, so that a missing extra gets a clear error."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from aspectra.analysis.folder import MANIFEST
from aspectra.errors import InputError, OutputError, require_extra
from aspectra.files.source import StrPath
from aspectra.monitor import Monitor
from aspectra.training.recipe import load_recipe


def train(
    labels: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    recipe: StrPath = "single-pass",
    encoder: StrPath | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    keep_checkpoint: bool = False,
    monitor: Monitor | None = None,
) -> Path:
    """Train on labelled files or named benchmarks, and write a model folder.

    `labels` come on top of the corpora that the recipe lists. `encoder`, `epochs` and `seed`
    override the recipe's. After an interruption, the same call resumes.
    """
    require_extra("train", "Training", "torch", "transformers", "accelerate", "onnx")
    listed = [labels] if isinstance(labels, str | os.PathLike) else labels
    corpora = [*load_recipe(recipe).corpora, *({"labels": str(each)} for each in listed)]
    if not corpora:
        raise InputError("There is nothing to train on. Name a labelled file or a benchmark.")
    changes = {
        "corpora": corpora,
        "encoder": encoder and str(encoder),
        "training.epochs": epochs,
        "training.seed": seed,
    }
    settings = load_recipe(recipe, {key: v for key, v in changes.items() if v is not None})
    folder = Path(output).expanduser().resolve()
    _check_output(folder)

    from aspectra.training.run import run

    run(settings, folder, monitor or Monitor(), keep_checkpoint=keep_checkpoint)
    return folder


def _check_output(folder: Path) -> None:
    try:
        if folder.is_file() or (
            folder.is_dir()
            and any(folder.iterdir())
            and not ((folder / MANIFEST).is_file() and (folder / "encoder.onnx").is_file())
        ):
            raise OutputError(f"{folder} exists and is not a model. Name a new or empty folder.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        for place in (folder.parent, folder if folder.is_dir() else folder.parent):
            tempfile.TemporaryFile(dir=place).close()
    except OSError as error:
        raise OutputError(f"Cannot write to {folder}: {error.strerror}. Choose another.") from None
