"""Score a model on the held-out examples."""

from collections.abc import Iterable, Sequence

from aspectra.analysis.pipeline import Pipeline, home_of
from aspectra.evaluation import predictions
from aspectra.evaluation.predictions import Predictions
from aspectra.evaluation.protocols import given_terms
from aspectra.evaluation.scores import micro_f1
from aspectra.model.entity_table import Gate
from aspectra.model.model import Model
from aspectra.opinions import Example
from aspectra.training.data.validation_sets import ValidationSet, validation_sets
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.torch_runner import TorchRunner, torch_model


def predict(model: Model, held_out: ValidationSet) -> Predictions:
    pipeline = Pipeline(model, model.schemes.get(held_out.scheme or ""), 1, screen=False)
    return predictions.predict(pipeline, held_out.examples, classify=held_out.gives_terms)


def validate(
    setup: Setup, gate: Gate | None = None, sets: Iterable[ValidationSet] | None = None
) -> list[tuple[ValidationSet, Predictions]]:
    """What the network in training says, as it is now, of `sets` or else of its validation data."""
    setup.read_descriptions()
    model, results = torch_model(setup, gate), []
    assert isinstance(model.runner, TorchRunner)
    for held_out in validation_sets(setup.prepared.splits) if sets is None else sets:
        if not setup.recipe.is_baseline:
            rows = [ids for example in held_out.examples for ids in _passes(model, example)]
            model.runner.encode_ahead(rows, setup.base.pad_id)
        results.append((held_out, predict(model, held_out)))
    return results


def _passes(model: Model, example: Example) -> list[tuple[int, ...]]:
    segmenter = model.segmenter
    if not model.manifest.pairs:
        return [passage.ids for passage in segmenter.passages(example.text)]
    spans = [span for span, _ in given_terms(example)]
    passages = segmenter.passages(example.text, unbroken=spans)
    homes = [
        (passages[home], span) for span in spans if (home := home_of(span, passages)) is not None
    ]
    return [segmenter.pair(passage.ids, passage.tokens_at(*span)) for passage, span in homes]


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
