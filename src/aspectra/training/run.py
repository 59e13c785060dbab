"""One training run, from a recipe to a model folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from aspectra.analysis.folder import save_model
from aspectra.analysis.language import learn_language
from aspectra.analysis.model import Model
from aspectra.analysis.sessions import OnnxRunner
from aspectra.errors import OutputError
from aspectra.monitor import Monitor
from aspectra.training.card import write_card
from aspectra.training.checkpoint import Checkpoint
from aspectra.training.export import export_graphs
from aspectra.training.loop import fit, make_accelerator
from aspectra.training.recipe import Recipe
from aspectra.training.setup import Setup, set_up
from aspectra.training.torch_model import torch_model
from aspectra.training.tuning import tune
from aspectra.training.validation import overall_score, predict, remembering, validation_sets


class _Silent(Monitor):
    """For every process but the first, which would all say the same."""

    def warn(self, message: str) -> None:
        pass


def run(recipe: Recipe, folder: Path, monitor: Monitor, *, keep_checkpoint: bool) -> None:
    accelerator = make_accelerator(recipe.training)
    monitor = monitor if accelerator.is_main_process else _Silent()
    setup = set_up(recipe, monitor)
    checkpoint = Checkpoint(
        folder.with_name(f"{folder.name}.checkpoint"), setup.fingerprint(accelerator.num_processes)
    )
    try:
        epochs = fit(
            setup,
            accelerator,
            checkpoint,
            lambda: _score(setup, remembering(torch_model(setup))),
            monitor,
        )
        if accelerator.is_main_process:
            _export(setup, folder, epochs, monitor)
            if not keep_checkpoint:
                checkpoint.path.unlink(missing_ok=True)
    except (OSError, SafetensorError) as error:
        raise OutputError(
            f"Cannot write the model or its checkpoint ({error}). Mend that, and run the same "
            "command to resume."
        ) from None
    accelerator.end_training()


def _score(setup: Setup, model: Model) -> float:
    return overall_score([predict(model, each).score() for each in validation_sets(setup.splits)])


def _export(setup: Setup, folder: Path, epochs: list[float], monitor: Monitor) -> None:
    monitor.note("Exporting to ONNX, and checking the export against torch.")
    recipe = setup.recipe
    setup.network.cpu()
    transformer: Any = setup.network.parts["encoder"].transformer
    # Plain attention traces to the few operators that every ONNX Runtime has.
    transformer.set_attn_implementation("eager")
    reference = torch_model(setup)
    graphs, gap = export_graphs(setup.network, reference, setup.items, int8=recipe.export.int8)

    monitor.note("Choosing thresholds and calibrating on the validation data.")
    texts = (example.text for split in setup.splits for example in split.training)
    language = learn_language(recipe.language, texts)
    manifest = reference.manifest.model_copy(update={"language": language})
    model = remembering(replace(reference, runner=OnnxRunner(graphs), manifest=manifest))
    export_score = _score(setup, model)
    sets = list(validation_sets(setup.splits))
    model = tune(model, sets, thresholds=recipe.categories.tune_threshold)
    results = [(held_out, predict(model, held_out).score()) for held_out in sets]
    card = write_card(
        setup, model, epochs=epochs, results=results, export_score=export_score, gap=gap
    )
    save_model(folder, model, graphs=graphs, tokenizer_json=setup.tokenizer_json, card=card)
    monitor.note(
        f"Wrote {folder}, with a validation score of {overall_score([r for _, r in results]):.2f}. "
        "Its README.md has the details."
    )
