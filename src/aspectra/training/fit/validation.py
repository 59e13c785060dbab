"""Score a model on the held-out examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from aspectra.analysis.pipeline import Pipeline
from aspectra.evaluation import predictions
from aspectra.evaluation.evaluation import Evaluation
from aspectra.evaluation.predictions import Predictions
from aspectra.model.model import Model
from aspectra.opinions import Example, Layer
from aspectra.training.data.splits import Split


@dataclass(frozen=True)
class ValidationSet:
    """One corpus's held-out examples, in the names of one of its schemes."""

    corpus: str
    scheme: str | None
    examples: list[Example]


def validation_sets(splits: Sequence[Split]) -> Iterator[ValidationSet]:
    """A corpus is not asked about a layer that it does not train."""
    for split in splits:
        settings = split.settings
        layers = {Layer.TERMS} if settings.tagger_weight and not settings.own_tagger else set()
        if split.schemes and settings.category_weight and not settings.own_queries:
            layers.add(Layer.CATEGORIES)
        layers.add(Layer.EXPRESSIONS)
        examples = [replace(e, layers=e.layers & layers) for e in split.validation]
        if examples and not split.schemes:
            yield ValidationSet(split.corpus.name, None, examples)
        for scheme in split.schemes if examples else ():
            translated = list(map(scheme.translate, examples))
            yield ValidationSet(split.corpus.name, scheme.name, translated)


def predict(model: Model, held_out: ValidationSet, *, classify: bool = True) -> Predictions:
    scheme = model.schemes.get(held_out.scheme or "")
    return predictions.predict(
        Pipeline(model, scheme, 1, screen=False), held_out.examples, classify=classify
    )


def overall_score(evaluations: Sequence[Evaluation]) -> float:
    """The mean of the headline scores, each weighted by the number of its gold labels."""
    scores = [(e.given_terms.accuracy, e.given_terms.count) for e in evaluations if e.given_terms]
    scores += [
        (score.f1, score.gold)
        for each in evaluations
        for score in (each.terms_with_polarity, each.categories_all_sentences)
        if score
    ]
    return sum(score * count for score, count in scores) / max(sum(n for _, n in scores), 1)
