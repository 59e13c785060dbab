"""One training run in four stages: prepare, fit, export and explainers.

The first two leave a file beside the model's folder, from which the same command carries on.
"""

from contextlib import nullcontext
from pathlib import Path

from aspectra.monitor import Monitor
from aspectra.training.export.api import export
from aspectra.training.fit.api import fit
from aspectra.training.fit.checkpoint import Checkpoint, writing
from aspectra.training.fit.loop import for_this_process, make_accelerator
from aspectra.training.fit.setup import set_up
from aspectra.training.fit.weights import Fitted, weights_beside
from aspectra.training.recipe import Recipe


def run(recipe: Recipe, folder: Path, monitor: Monitor, *, keep_checkpoint: bool) -> None:
    accelerator = make_accelerator(recipe.training)
    monitor = for_this_process(monitor, accelerator)
    prepared, weights = folder.with_name(f"{folder.name}.prepared"), weights_beside(folder)
    # The other processes then find a web linker's answers in the cache.
    in_turn = (
        nullcontext() if recipe.graph.linker == "offline" else accelerator.main_process_first()
    )
    with in_turn:
        setup = set_up(recipe, monitor, prepared)
    checkpoint = Checkpoint.beside(folder, setup.fingerprint(accelerator.num_processes))
    fitted = Fitted.load(weights)
    with writing():
        if fitted and fitted.fingerprint == checkpoint.fingerprint:
            monitor.note(f"Starting from the float weights in {weights}.")
        else:
            fitted = fit(setup, accelerator, checkpoint, monitor)
            if accelerator.is_main_process:
                fitted.save(weights)
        if accelerator.is_main_process:
            export(setup, fitted, folder, monitor)
            for path in () if keep_checkpoint else (prepared, checkpoint.path, weights):
                path.unlink(missing_ok=True)
    accelerator.end_training()
