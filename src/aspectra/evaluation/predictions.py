"""Run a model over labelled examples, and score whatever both of them cover."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from aspectra.analysis.pipeline import Pipeline, Request, home_of
from aspectra.evaluation.comparison import Agreement, Comparison, Errors, errors_by
from aspectra.evaluation.faithfulness import Faithfulness
from aspectra.evaluation.protocols import (
    category_items,
    given_terms,
    gold_category_items,
    term_items,
)
from aspectra.evaluation.scores import (
    Classification,
    Item,
    Retrieval,
    calibration_error,
    score_classes,
    score_sets,
)
from aspectra.model.manifest import ConfidenceKind
from aspectra.opinions import Example, Layer, Opinion, Polarity, Span


@dataclass(frozen=True)
class Share:
    """A percentage of `count` things."""

    percent: float
    count: int

    @classmethod
    def of(cls, answers: Sequence[bool]) -> "Share | None":
        return cls(round(100 * sum(answers) / len(answers), 2), len(answers)) if answers else None


@dataclass(frozen=True)
class Evaluation:
    """A model's scores. One is None where the labels or the model do not cover it."""

    model: str
    scheme: str | None
    examples: int
    given_terms: Classification | None
    terms: Retrieval | None
    terms_with_polarity: Retrieval | None
    categories: Retrieval | None
    categories_all_sentences: Retrieval | None
    calibration_error: dict[str, float]
    explanations: Faithfulness | None = None
    complaints_found: Share | None = None
    opinion_free_left_alone: Share | None = None
    expressions_exact: Share | None = None
    expressions_overlapping: Share | None = None
    errors_by_link: dict[str, Errors] | None = None
    comparison: Comparison | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1} | asdict(self)


class Predictions:
    """What a model finds in raw examples, and what it says about their given terms."""

    def __init__(
        self, pipeline: Pipeline, examples: Sequence[Example], *, classify: bool = True
    ) -> None:
        self._pipeline = pipeline
        self._examples = len(examples)
        layers = {Layer.TERMS} if pipeline.model.has("tagger") else set()
        layers |= {Layer.CATEGORIES} if pipeline.scheme else set()
        raw = [example for example in examples if example.layers & layers]
        found = list(zip(raw, self._run([Request(e.text) for e in raw]), strict=True))
        self._found = {
            layer: [pair for pair in found if layer in pair[0].layers & layers] for layer in Layer
        }
        self._named: list[list[tuple[Polarity, Opinion | None]]] = []
        self._given: list[tuple[Example, list[tuple[tuple[int, int], Polarity]]]] = []
        # For each given term that has any: its labelled expressions, and the one found.
        self._expressions: list[tuple[list[Span], Span | None]] = []
        if classify and pipeline.model.has("polarity"):
            self._given = given = [(e, terms) for e in examples if (terms := given_terms(e))]
            answers = self._run([Request(e.text, [s for s, _ in terms]) for e, terms in given])
            for (example, terms), opinions in zip(given, answers, strict=True):
                for o in opinions if pipeline.model.has("expression") else ():
                    same = [x.expression for x in example.opinions if x.aspect == o.aspect]
                    if labelled := [span for span in same if span]:
                        self._expressions.append((labelled, o.expression))
                by_span = {(o.aspect.start, o.aspect.end): o for o in opinions if o.aspect}
                self._named.append([(gold, by_span.get(span)) for span, gold in terms])

    def term_sets(self, *, with_polarity: bool) -> list[tuple[set[Item], set[Item]]]:
        return [
            (
                term_items(example.opinions, with_polarity=with_polarity),
                term_items(opinions, with_polarity=with_polarity),
            )
            for example, opinions in self._found[Layer.TERMS]
        ]

    def category_sets(self) -> list[tuple[set[Item], set[Item]]]:
        return [
            (gold_category_items(example), category_items(opinions))
            for example, opinions in self._found[Layer.CATEGORIES]
        ]

    def left_alone(self) -> list[bool]:
        """For each text that is labelled with no category, whether it got none."""
        return [
            not category_items(opinions)
            for example, opinions in self._found[Layer.CATEGORIES]
            if not category_items(example.opinions)
        ]

    def complaints(self) -> list[bool]:
        """Whether each negative category was found or, if the scheme has none, each such term."""
        sets = self.category_sets()
        if any(item[0] in self._pipeline.labels for gold, _ in sets for item in gold):
            return [item in found for gold, found in sets for item in gold if item[1] == "negative"]
        sets = self.term_sets(with_polarity=True)
        return [item in found for gold, found in sets for item in gold if item[0] == "negative"]

    def right_terms(self) -> list[bool]:
        return [o is not None and o.polarity == gold for text in self._named for gold, o in text]

    @cached_property
    def links(self) -> list[str]:
        """For a model with entities, "linked", "unlinked" or "rejected" for each given term."""
        model, kinds = self._pipeline.model, []
        for (example, terms), answers in zip(self._given, self._named, strict=True):
            if model.entities is None:
                break
            passages = model.segmenter.passages(example.text, unbroken=[s for s, _ in terms])
            for (span, _), (_, opinion) in zip(terms, answers, strict=True):
                if opinion is None or opinion.entity or (home := home_of(span, passages)) is None:
                    kinds.append("linked" if opinion and opinion.entity else "unlinked")
                else:
                    link = model.entities.link(passages[home], passages[home].words_in(*span))
                    kinds.append("rejected" if link else "unlinked")
        return kinds

    def compare(self, other: "Predictions") -> Comparison:
        def texts(each: Predictions) -> list[bool]:
            return [gold == found for gold, found in each.category_sets() if gold]

        theirs = other.right_terms()
        return Comparison(
            other._pipeline.model.name,
            Agreement.of(self.right_terms(), theirs),
            Agreement.of(texts(self), texts(other)),
            errors_by(self.links, theirs) if self.links and theirs else None,
        )

    def outcomes(self) -> dict[ConfidenceKind, list[tuple[float, bool]]]:
        """Each opinion's confidence, and whether it was right."""
        return {
            "named": [
                (o.confidence, o.polarity == gold) for text in self._named for gold, o in text if o
            ],
            "term": [
                (
                    o.confidence,
                    term_items([o], with_polarity=True)
                    <= term_items(example.opinions, with_polarity=True),
                )
                for example, opinions in self._found[Layer.TERMS]
                for o in opinions
                if o.aspect
            ],
            "implied": [
                (o.confidence, category_items([o]) <= category_items(example.opinions))
                for example, opinions in self._found[Layer.CATEGORIES]
                for o in opinions
                if not o.aspect
            ],
        }

    def score(self) -> Evaluation:
        def scored(sets: Sequence[tuple[set[Item], set[Item]]]) -> Retrieval | None:
            return score_sets(sets) if sets else None

        named = [[(g.value, o.polarity.value if o else None) for g, o in t] for t in self._named]
        categories = self.category_sets()
        return Evaluation(
            model=self._pipeline.model.name,
            scheme=self._pipeline.scheme_name,
            examples=self._examples,
            given_terms=score_classes(named) if named else None,
            terms=scored(self.term_sets(with_polarity=False)),
            terms_with_polarity=scored(self.term_sets(with_polarity=True)),
            categories=scored([pair for pair in categories if pair[0]]),
            categories_all_sentences=scored(categories),
            calibration_error={
                kind: calibration_error(seen) for kind, seen in self.outcomes().items() if seen
            },
            errors_by_link=errors_by(self.links, self.right_terms()) if self.links else None,
            complaints_found=Share.of(self.complaints()),
            opinion_free_left_alone=Share.of(self.left_alone()),
            expressions_exact=Share.of([found in gold for gold, found in self._expressions]),
            expressions_overlapping=Share.of(
                [
                    found is not None
                    and any(s.start < found.end and found.start < s.end for s in gold)
                    for gold, found in self._expressions
                ]
            ),
        )

    def _run(self, requests: Sequence[Request]) -> Iterator[tuple[Opinion, ...]]:
        return (analysis.opinions for analysis in self._pipeline.analyses(requests))
