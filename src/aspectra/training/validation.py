"""Score a model on the held-out examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from aspectra.analysis.model import Model, Runner
from aspectra.analysis.pipeline import Pipeline
from aspectra.evaluation.predictions import Evaluation, Predictions
from aspectra.graph.vectors import Floats
from aspectra.opinions import Example, Layer
from aspectra.training.splits import Split


@dataclass(frozen=True)
class ValidationSet:
    """One corpus's held-out examples, in the names of one of its schemes."""

    corpus: str
    scheme: str | None
    examples: list[Example]


class _Remembering:
    """Validation reads each sentence under many settings, but runs each graph on it only once."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._seen: dict[tuple[object, ...], tuple[object, list[Floats]]] = {}

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[Floats]:
        # States and schemes are large, and come back as the same arrays. Holding on to them
        # keeps their ids from being reused.
        small = ("ids", "spans", "entities")
        key = (graph, *(a.tobytes() if n in small else id(a) for n, a in inputs.items()))
        if key not in self._seen:
            self._seen[key] = (inputs, self._runner.run(graph, **inputs))
        return self._seen[key][1]


def remembering(model: Model) -> Model:
    return replace(model, runner=_Remembering(model.runner))


def validation_sets(splits: Sequence[Split]) -> Iterator[ValidationSet]:
    """A corpus is not asked about a layer that it does not train."""
    for split in splits:
        layers = {Layer.TERMS} if split.settings.tagger_weight else set()
        layers |= {Layer.CATEGORIES} if split.settings.category_weight else set()
        examples = [replace(e, layers=e.layers & layers) for e in split.validation]
        if examples and not split.schemes:
            yield ValidationSet(split.corpus.name, None, examples)
        for scheme in split.schemes if examples else ():
            translated = list(map(scheme.translate, examples))
            yield ValidationSet(split.corpus.name, scheme.info.name, translated)


def predict(model: Model, held_out: ValidationSet, *, classify: bool = True) -> Predictions:
    scheme = model.schemes[held_out.scheme] if held_out.scheme else None
    return Predictions(Pipeline(model, scheme, 1), held_out.examples, classify=classify)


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
