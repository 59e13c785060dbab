"""`aspectra.train` and `adapt`. No torch is loaded here, so a missing extra gets a clear error."""

import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from aspectra.errors import InputError, OutputError, require_extra
from aspectra.model.folder import model_folder
from aspectra.model.manifest import MANIFEST, describe_problems
from aspectra.monitor import Monitor
from aspectra.system.paths import StrPath, one_or_many
from aspectra.training.adapt.record import Adaptation
from aspectra.training.data.reviews import read_reviews
from aspectra.training.recipe import TrainingSettings, load_recipe


def train(
    labels: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    recipe: StrPath | None = None,
    encoder: StrPath | None = None,
    graph: StrPath | None = None,
    reviews: StrPath | Sequence[StrPath] = (),
    linker: str | None = None,
    explain: bool = False,
    epochs: int | None = None,
    seed: int | None = None,
    keep_checkpoint: bool = False,
    monitor: Monitor | None = None,
) -> Path:
    """Train on labelled files or named benchmarks, and write a model folder.

    After an interruption, the same call resumes. Returns the folder.

    Args:
        labels: Files or names, which come on top of the corpora that the recipe lists.
        output: A new or empty folder, or a model to replace.
        recipe: A packaged recipe or a TOML file. The default is "fine-tune", which carries on from
            a model, or "single-pass" if `encoder` is a plain one.
        encoder: A Hugging Face id or folder, "bundled", "fast", or a model folder.
        graph: A folder from `build_graph`, whose entities the model learns.
        reviews: Unlabelled reviews, which choose the entities that are kept.
        linker: "offline", or the web service "wikifier" or "spotlight".
        explain: Whether to fit the explainers too.
        epochs: In the place of the recipe's.
        seed: In the place of the recipe's.
        keep_checkpoint: Whether to keep the stages' files beside `output`.
        monitor: Where notes and progress go.
    """
    require_extra("train", "Training", "torch", "transformers", "accelerate", "onnx", "msgspec")
    if recipe is None:
        recipe = "single-pass" if encoder and not model_folder(encoder) else "fine-tune"
    listed = one_or_many(labels)
    corpora = [*load_recipe(recipe).corpora, *({"labels": str(each)} for each in listed)]
    if not corpora:
        raise InputError("There is nothing to train on. Name a labelled file or a benchmark.")
    changes = {
        "corpora": corpora,
        "encoder": encoder and str(encoder),
        "graph.folder": graph and str(graph),
        "graph.reviews": [*map(str, one_or_many(reviews))] or None,
        "graph.linker": linker,
        "explain.enabled": explain or None,
        "training.epochs": epochs,
        "training.min_steps": None if epochs is None else 0,
        "training.seed": seed,
    }
    settings = load_recipe(recipe, {key: v for key, v in changes.items() if v is not None})
    folder = Path(output).expanduser().resolve()
    _check_output(folder, "a model", MANIFEST, "encoder.onnx")

    from aspectra.training.run import run

    run(settings, folder, monitor or Monitor(), keep_checkpoint=keep_checkpoint)
    return folder


def adapt(
    reviews: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    encoder: StrPath = "google-bert/bert-base-uncased",
    text_column: str | None = None,
    limit: int | None = None,
    epochs: int = 1,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Adaptation:
    """Continue an encoder's pre-training on unlabelled reviews, and write it to a folder.

    `train` takes that folder as its `encoder`. After an interruption, the same call resumes.

    Args:
        reviews: Files in any format that `analyze_file` reads.
        output: A new or empty folder.
        encoder: A Hugging Face id or folder that has its masked-word head.
        text_column: The reviews' column, if it is not to be guessed.
        limit: How many reviews to take, at random.
        epochs: Passes over them.
        seed: Decides the sample and the hidden words.
        monitor: Where notes and progress go.
    """
    require_extra("train", "Adapting an encoder", "torch", "transformers", "accelerate")
    from aspectra.training.adapt.masked_words import run_adaptation
    from aspectra.training.fit.encoders import ADAPTATION_RECORD

    try:
        settings = TrainingSettings(epochs=epochs, seed=seed, rate=3e-5, head_rate=3e-5)
    except ValidationError as error:
        raise InputError(f"Cannot adapt with these settings. {describe_problems(error)}.") from None
    if limit is not None and limit < 0:
        raise InputError(f"--limit is a number of reviews, so it cannot be {limit}.")
    folder, monitor = Path(output).expanduser().resolve(), monitor or Monitor()
    _check_output(folder, "an adapted encoder", ADAPTATION_RECORD)
    files = one_or_many(reviews)
    texts = [text for file in files for text in read_reviews(file, monitor, text_column)]
    if limit is not None and limit < len(texts):
        texts = random.Random(seed).sample(texts, limit)
    return run_adaptation(texts, folder, str(encoder), settings, monitor)


def _check_output(folder: Path, kind: str, *marks: str) -> None:
    try:
        if folder.is_file() or (
            folder.is_dir()
            and any(folder.iterdir())
            and not all((folder / name).is_file() for name in marks)
        ):
            raise OutputError(f"{folder} exists and is not {kind}. Name a new or empty folder.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        for place in (folder.parent, folder if folder.is_dir() else folder.parent):
            tempfile.TemporaryFile(dir=place).close()
    except OSError as error:
        raise OutputError(f"Cannot write to {folder}: {error.strerror}. Choose another.") from None
