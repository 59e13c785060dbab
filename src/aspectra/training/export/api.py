"""The export stage: from float weights to a tuned and scored model folder."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from aspectra.arrays import Int8Rows
from aspectra.corpora.benchmarks import load_corpus
from aspectra.errors import ModelError
from aspectra.model.entity_table import Gate
from aspectra.model.folder import save_model
from aspectra.model.guess_scheme import guess_scheme
from aspectra.model.language import learn_language
from aspectra.model.model import Model
from aspectra.model.onnx import OnnxRunner
from aspectra.monitor import Monitor
from aspectra.training.data.validation_sets import ValidationSet, validation_sets
from aspectra.training.entities.gate import gate_rule
from aspectra.training.explainers.fit import fit_explainers
from aspectra.training.export.before_and_after import changes
from aspectra.training.export.card import write_card
from aspectra.training.export.onnx import export_graphs
from aspectra.training.export.opinion_rules import tune_rules, tune_unseen_domains
from aspectra.training.export.stored_readings import Stored, read_once
from aspectra.training.export.thresholds import tune, tune_unseen
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.torch_runner import torch_model
from aspectra.training.fit.validation import overall_score
from aspectra.training.fit.weights import Fitted

# What rounding to int8 may cost in the validation score, beyond chance.
_MOST_LOSS = 1.0
_JUDGED_TEXTS, _FOREIGN_SHARE = 500, 0.1


def export(setup: Setup, fitted: Fitted, folder: Path, monitor: Monitor) -> None:
    recipe, threads = setup.recipe, torch.get_num_threads()
    monitor.note("Exporting to ONNX, and checking the export against torch.")
    model, graphs, gap = exported(setup, fitted)

    monitor.note("Choosing thresholds and calibrating on the validation data.")
    held_out = list(validation_sets(setup.prepared.splits))
    sets = [read_once(model, _under_likely_scheme(model, each), threads) for each in held_out]
    # As in the fit stage, a corpus with no scheme of its own is scored without one.
    scored = [replace(each, held_out=own) for each, own in zip(sets, held_out, strict=True)]
    export_score = _checked_score(model, scored, fitted.final_score)
    model = tuned(setup, model, sets, threads)
    results = [(each.held_out, each.predictions(model)) for each in scored]
    if recipe.explain.enabled:
        explainers, entities = fit_explainers(setup, model, monitor)
        graphs |= explainers
        manifest = model.manifest.model_copy(update={"graphs": tuple(graphs)})
        model = replace(model, manifest=manifest, entities=entities)

    scores = [(each, predictions.score()) for each, predictions in results]
    gains = [*changes(setup.inheritance.parent, model, scores)] if setup.inheritance else []
    card = write_card(
        setup, fitted, model, results=scores, gains=gains, export_score=export_score, gap=gap
    )
    save_model(folder, model, graphs=graphs, tokenizer_json=setup.base.tokenizer_json, card=card)
    monitor.note(
        f"Wrote {folder}, with a validation score of {overall_score(results)[0]:.2f}. "
        "Its README.md has the details."
    )
    for gain in gains:
        monitor.note(str(gain))


def exported(setup: Setup, fitted: Fitted) -> tuple[Model, dict[str, bytes], float]:
    """The model as ONNX Runtime runs it, its graphs, and how far they are from torch."""
    network, gate = setup.network.cpu(), None
    network.load_state_dict(network.state_dict() | fitted.network)
    # Plain attention traces to the few operators that every ONNX Runtime has.
    setup.use_plain_attention()
    if "gate.values" in fitted.extras:
        rows = Int8Rows(*(fitted.extras[f"gate.{name}"].numpy() for name in Int8Rows._fields))
        gate = Gate(rows, gate_rule(setup.recipe))
    model = torch_model(setup, gate)
    graphs, gap = export_graphs(
        network, model, setup.items, int8=setup.recipe.export.int8, batches=model.batches
    )
    texts = [example.text for split in setup.prepared.splits for example in split.training]
    update: dict[str, Any] = {
        "language": learn_language(setup.recipe.language, texts),
        "architecture": model.manifest.architecture | {"fitted": fitted.fingerprint},
    }
    if setup.inheritance:
        parent = setup.inheritance.parent
        # A model that is fine-tuned on another language must not leave that language unread.
        foreign = [parent.language.judge(text).is_foreign for text in texts[:_JUDGED_TEXTS]]
        if setup.recipe.language is None and fmean(foreign) < _FOREIGN_SHARE:
            update["language"] = parent.manifest.language
        if setup.knowledge is None:
            graphs |= setup.inheritance.copied_graphs()
            update |= {"graphs": tuple(graphs), "entities": parent.manifest.entities}
            model = replace(model, entities=parent.entities)
    manifest = model.manifest.model_copy(update=update)
    return replace(model, manifest=manifest, runner=OnnxRunner(graphs)), graphs, gap


def tuned(setup: Setup, model: Model, sets: Sequence[Stored], threads: int) -> Model:
    recipe, thresholds = setup.recipe, setup.recipe.categories.tune_threshold
    if model.finds_expressions:
        model = tune_rules(model, sets, thresholds=thresholds)
        return (
            tune_unseen_domains(model, sets, recipe.opinions, threads)
            if recipe.opinions.unseen
            else model
        )
    model = tune(model, sets, thresholds=thresholds)
    if recipe.export.unseen:
        model = tune_unseen(model, load_corpus(recipe.export.unseen, split="dev").examples, threads)
    return model


def _under_likely_scheme(model: Model, held_out: ValidationSet) -> ValidationSet:
    """Users find terms under some scheme, whose categories have a say in their polarity."""
    if held_out.scheme:
        return held_out
    scheme = guess_scheme(model, (example.text for example in held_out.examples))
    return replace(held_out, scheme=scheme.info.name if scheme else None)


def _checked_score(model: Model, sets: Sequence[Stored], in_torch: float) -> float:
    score, labels = overall_score([(each.held_out, each.predictions(model)) for each in sets])
    # No share of this many labels has a larger standard error.
    allowed = _MOST_LOSS + 50 / math.sqrt(max(labels, 1))
    if score < in_torch - allowed:
        raise ModelError(
            f"The export scores {score:.1f} on the validation data, against {in_torch:.1f} in "
            f"torch, and may lose {allowed:.1f}. No model was written. Set export.int8 = false in "
            "the recipe and run the same command: it resumes here."
        )
    return score
