"""Score a model on the held-out examples."""

from collections.abc import Sequence

from aspectra.analysis.pipeline import Pipeline
from aspectra.evaluation import predictions
from aspectra.evaluation.predictions import Predictions
from aspectra.evaluation.scores import micro_f1
from aspectra.model.entity_table import Gate
from aspectra.model.model import Model
from aspectra.training.data.validation_sets import ValidationSet, validation_sets
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.torch_runner import TorchRunner, torch_model


def predict(model: Model, held_out: ValidationSet) -> Predictions:
    pipeline = Pipeline(model, model.schemes.get(held_out.scheme or ""), 1, screen=False)
    return predictions.predict(pipeline, held_out.examples, classify=held_out.gives_terms)


def validate(setup: Setup, gate: Gate | None = None) -> list[tuple[ValidationSet, Predictions]]:
    """What the network in training says, as it is now."""
    setup.read_descriptions()
    model, results = torch_model(setup, gate), []
    assert isinstance(model.runner, TorchRunner)
    for held_out in validation_sets(setup.prepared.splits):
        if model.batches:
            rows = [p.ids for e in held_out.examples for p in model.segmenter.passages(e.text)]
            model.runner.encode_ahead(rows, setup.base.pad_id)
        results.append((held_out, predict(model, held_out)))
    return results


def overall_score(results: Sequence[tuple[ValidationSet, Predictions]]) -> tuple[float, int]:
    """The mean of the headline scores, weighted by their gold labels, and the number of those."""
    scores: list[tuple[float, int]] = []
    for _, each in results:
        right = each.right_terms()
        scores.append((100 * sum(right) / max(len(right), 1), len(right)))
        for sets in (each.term_sets(with_polarity=True), each.category_sets()):
            scores.append((micro_f1(sets), sum(len(gold) for gold, _ in sets)))
    labels = sum(count for _, count in scores)
    return sum(score * count for score, count in scores) / max(labels, 1), labels
