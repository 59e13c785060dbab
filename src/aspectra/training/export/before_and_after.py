"""What fine-tuning gained: the held-out scores of the model before and after."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from aspectra.evaluation.evaluation import Evaluation
from aspectra.model.model import Model
from aspectra.model.schemes import resolve_scheme
from aspectra.training.data.validation_sets import ValidationSet
from aspectra.training.fit.validation import predict


class Change(NamedTuple):
    """`before` is None for what the first model could not do at all."""

    corpus: str
    score: str
    labels: int
    before: float | None
    after: float

    def __str__(self) -> str:
        before = "no score" if self.before is None else f"{self.before:.1f}"
        return (
            f"{self.corpus}, {self.score}: {before} before, {self.after:.1f} after, "
            f"on {self.labels:,} held-out labels."
        )


def changes(
    parent: Model, model: Model, results: Sequence[tuple[ValidationSet, Evaluation]]
) -> Iterator[Change]:
    """The parent is given new categories as a user would give them: by their descriptions."""
    for held_out, result in results:
        schemes = {}
        if held_out.scheme:
            wanted = model.schemes[held_out.scheme].info.categories
            scheme = next((s for s in parent.schemes.values() if s.info.categories == wanted), None)
            if scheme is None and parent.takes_descriptions:
                scheme = resolve_scheme(parent, {c.name: c.description for c in wanted})
            schemes = {held_out.scheme: scheme} if scheme else {}
        before = _headlines(predict(replace(parent, schemes=schemes), held_out).score())
        for title, (score, count) in _headlines(result).items():
            yield Change(held_out.corpus, title, count, before.get(title, [None])[0], score)


def _headlines(result: Evaluation) -> dict[str, tuple[float, int]]:
    found = {}
    if given := result.given_terms:
        found["accuracy on given terms"] = (given.accuracy, given.count)
    for title, score in (
        ("terms + polarity F1", result.terms_with_polarity),
        ("categories + polarity F1", result.categories_all_sentences),
    ):
        if score:
            found[title] = (score.f1, score.gold)
    return found
