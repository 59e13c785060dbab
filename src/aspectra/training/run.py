"""One training run, from a recipe to a model folder."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from aspectra.analysis.explain.remembering import remembering
from aspectra.corpora.benchmarks import load_corpus
from aspectra.model.folder import save_model
from aspectra.model.language import learn_language
from aspectra.model.model import Model
from aspectra.model.onnx import OnnxRunner
from aspectra.monitor import Monitor
from aspectra.nn.encoder import Encoder
from aspectra.training.baselines.tnet_attention import MINING_SHARE, MiningObjective
from aspectra.training.entities.gate import FittedGate, fit_gate
from aspectra.training.explainers.fit import fit_explainers
from aspectra.training.export.before_and_after import changes
from aspectra.training.export.card import write_card
from aspectra.training.export.onnx import export_graphs
from aspectra.training.export.thresholds import tune, tune_unseen
from aspectra.training.fit.checkpoint import Checkpoint, writing
from aspectra.training.fit.loop import for_this_process, make_accelerator, optimise
from aspectra.training.fit.losses import Objective
from aspectra.training.fit.setup import Setup, set_up
from aspectra.training.fit.torch_runner import torch_model
from aspectra.training.fit.validation import overall_score, predict, validation_sets
from aspectra.training.recipe import Recipe

# The encoder drifts, so the descriptions are read again this often.
_STEPS_BETWEEN_DESCRIPTIONS = 50


def run(recipe: Recipe, folder: Path, monitor: Monitor, *, keep_checkpoint: bool) -> None:
    accelerator = make_accelerator(recipe.training)
    monitor = for_this_process(monitor, accelerator)
    # The other processes then find a web linker's answers in the cache.
    with nullcontext() if recipe.graph.linker == "offline" else accelerator.main_process_first():
        setup = set_up(recipe, monitor)
    checkpoint = Checkpoint.beside(folder, setup.fingerprint(accelerator.num_processes))
    setup.network.to(accelerator.device)
    if accelerator.device.type == "cpu" and accelerator.mixed_precision == "bf16":
        _use_plain_attention(setup)  # the fused kind is slower there
    first_gate = _gate_training_links(setup, monitor)
    mining = MiningObjective(setup) if recipe.terms.head == "tnet-att" else None

    def refresh(step: int, total: int) -> None:
        if step % _STEPS_BETWEEN_DESCRIPTIONS == 0:
            setup.read_descriptions()

    def validate() -> float:
        # Until the probe is fitted to the trained encoder, validation keeps every link.
        setup.read_descriptions()
        return _score(setup, remembering(torch_model(setup)))

    with writing():
        epochs = optimise(
            mining or Objective(setup),
            setup.items,
            recipe.training,
            accelerator=accelerator,
            checkpoint=checkpoint,
            before_step=mining.before_step if mining else refresh,
            choose_after=MINING_SHARE if mining else 0,
            validate=validate,
            describe=lambda score: f"validation score {score:.2f}",
            monitor=monitor,
        ).scores
        if accelerator.is_main_process:
            _export(setup, folder, epochs, first_gate, monitor)
            if not keep_checkpoint:
                checkpoint.path.unlink(missing_ok=True)
    accelerator.end_training()


def _use_plain_attention(setup: Setup) -> None:
    for part in setup.network.modules():
        if isinstance(part, Encoder):
            part.transformer.set_attn_implementation("eager")


def _gate_training_links(setup: Setup, monitor: Monitor) -> FittedGate | None:
    """The links that the starting encoder rejects stay out of the whole run."""
    if not (setup.knowledge and "probe" in setup.network.parts):
        return None
    fitted = fit_gate(setup)
    for mention in fitted.rejected:
        mention.item.links.pop(mention.tokens, None)
    monitor.note(f"The gate rejects {len(fitted.rejected):,} of the training links.")
    return fitted


def _score(setup: Setup, model: Model) -> float:
    return overall_score([predict(model, each).score() for each in validation_sets(setup.splits)])


def _export(
    setup: Setup, folder: Path, epochs: list[float], first_gate: FittedGate | None, monitor: Monitor
) -> None:
    # The probe is fitted again, because the model that users get has only the trained encoder.
    gates = (first_gate, fit_gate(setup)) if first_gate else None
    monitor.note("Exporting to ONNX, and checking the export against torch.")
    recipe = setup.recipe
    setup.network.cpu()
    # Plain attention traces to the few operators that every ONNX Runtime has.
    _use_plain_attention(setup)
    reference = torch_model(setup, gates[1].gate if gates else None)
    graphs, gap = export_graphs(
        setup.network,
        reference,
        setup.items,
        int8=recipe.export.int8,
        batches=not (recipe.is_baseline or recipe.reads_pairs),
    )

    monitor.note("Choosing thresholds and calibrating on the validation data.")
    model = _with_the_rest(setup, reference, graphs)
    runner = OnnxRunner(graphs)
    model = remembering(replace(model, runner=runner))
    export_score = _score(setup, model)
    sets = list(validation_sets(setup.splits))
    model = tune(model, sets, thresholds=recipe.categories.tune_threshold)
    if recipe.export.unseen:
        model = tune_unseen(model, load_corpus(recipe.export.unseen, split="dev").examples)
    results = [(held_out, predict(model, held_out).score()) for held_out in sets]
    if recipe.explain.enabled:
        explainers, entities = fit_explainers(setup, replace(model, runner=runner), monitor)
        graphs |= explainers
        manifest = model.manifest.model_copy(update={"graphs": tuple(graphs)})
        model = replace(model, manifest=manifest, entities=entities)
    gains = [*changes(setup.inheritance.parent, model, results)] if setup.inheritance else []
    card = write_card(
        setup,
        model,
        epochs=epochs,
        results=results,
        gains=gains,
        export_score=export_score,
        gap=gap,
        gates=gates,
    )
    save_model(folder, model, graphs=graphs, tokenizer_json=setup.tokenizer_json, card=card)
    monitor.note(
        f"Wrote {folder}, with a validation score of {overall_score([r for _, r in results]):.2f}. "
        "Its README.md has the details."
    )
    for gain in gains:
        monitor.note(str(gain))


def _with_the_rest(setup: Setup, model: Model, graphs: dict[str, bytes]) -> Model:
    """The model with its language, and with what it inherits unchanged, which joins `graphs`."""
    texts = (example.text for split in setup.splits for example in split.training)
    update: dict[str, Any] = {"language": learn_language(setup.recipe.language, texts)}
    if setup.inheritance:
        parent = setup.inheritance.parent
        if setup.recipe.language is None:
            update["language"] = parent.manifest.language
        if setup.knowledge is None:
            graphs |= setup.inheritance.copied_graphs()
            update |= {"graphs": tuple(graphs), "entities": parent.manifest.entities}
            model = replace(model, entities=parent.entities)
    return replace(model, manifest=model.manifest.model_copy(update=update))
