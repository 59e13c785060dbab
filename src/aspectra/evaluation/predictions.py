"""What a model found in labelled examples, and the scores for whatever both of them cover."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from aspectra.analysis.pipeline import Pipeline, Request, home_of
from aspectra.evaluation.comparison import Agreement, Comparison, errors_by
from aspectra.evaluation.evaluation import Evaluation, Share
from aspectra.evaluation.feedback import Pairs, opinion_outcomes, score_feedback
from aspectra.evaluation.protocols import (
    category_items,
    given_terms,
    gold_category_items,
    term_items,
)
from aspectra.evaluation.scores import (
    Retrieval,
    ScoredItem,
    calibration_error,
    score_classes,
    score_sets,
)
from aspectra.model.model import Model
from aspectra.opinions import Example, Layer, Opinion, Polarity, Span


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Opinions beside their labels. Nothing here runs a model.

    `found` has the opinions found in raw texts, with each example's layers cut to those that the
    model covers. `given` has the answers for the examples' own terms, and `links` says for each of
    those terms "linked", "unlinked" or "rejected". `categories` are the scheme's names.
    """

    model: str
    scheme: str | None
    examples: int
    found: Pairs
    categories: frozenset[str] = frozenset()
    given: Pairs = ()
    links: Sequence[str] = ()

    @classmethod
    def pooled(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """One model's predictions under several schemes, to be scored together."""
        return cls(
            model=parts[0].model,
            scheme=", ".join(dict.fromkeys(part.scheme for part in parts if part.scheme)) or None,
            examples=sum(part.examples for part in parts),
            found=[pair for part in parts for pair in part.found],
            categories=frozenset(name for part in parts for name in part.categories),
            given=[pair for part in parts for pair in part.given],
            links=[link for part in parts for link in part.links],
        )

    @cached_property
    def _found(self) -> dict[Layer, Pairs]:
        return {layer: [pair for pair in self.found if layer in pair[0].layers] for layer in Layer}

    @cached_property
    def _named(self) -> list[list[tuple[Polarity, Opinion | None]]]:
        return [[(gold, o) for _, gold, o in _answers(*pair)] for pair in self.given]

    @cached_property
    def _expressions(self) -> list[tuple[list[Span], Span | None]]:
        """For each given term that has any: its labelled expressions, and the one found."""
        if not any(o.expression for _, opinions in self.given for o in opinions):
            return []
        pairs = [
            ([x.expression for x in e.opinions if x.aspect == o.aspect and x.expression], o)
            for e, opinions in self.given
            for o in opinions
        ]
        return [(labelled, opinion.expression) for labelled, opinion in pairs if labelled]

    def term_sets(self, *, with_polarity: bool) -> list[tuple[set[ScoredItem], set[ScoredItem]]]:
        return [
            (
                term_items(example.opinions, with_polarity=with_polarity),
                term_items(opinions, with_polarity=with_polarity),
            )
            for example, opinions in self._found[Layer.TERMS]
        ]

    def category_sets(self) -> list[tuple[set[ScoredItem], set[ScoredItem]]]:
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
        if any(item[0] in self.categories for gold, _ in sets for item in gold):
            return [item in found for gold, found in sets for item in gold if item[1] == "negative"]
        sets = self.term_sets(with_polarity=True)
        return [item in found for gold, found in sets for item in gold if item[0] == "negative"]

    def right_terms(self) -> list[bool]:
        return [o is not None and o.polarity == gold for text in self._named for gold, o in text]

    def compare(self, other: "Predictions") -> Comparison:
        def texts(each: Predictions) -> list[bool]:
            return [gold == found for gold, found in each.category_sets() if gold]

        theirs = other.right_terms()
        return Comparison(
            other.model,
            Agreement.of(self.right_terms(), theirs),
            Agreement.of(texts(self), texts(other)),
            errors_by(self.links, theirs) if self.links and theirs else None,
        )

    def outcomes(self) -> dict[str, list[tuple[float, bool]]]:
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
            "opinion": opinion_outcomes(self.found),
        }

    def score(self) -> Evaluation:
        def scored(sets: Sequence[tuple[set[ScoredItem], set[ScoredItem]]]) -> Retrieval | None:
            return score_sets(sets) if sets else None

        named = [[(g.value, o.polarity.value if o else None) for g, o in t] for t in self._named]
        categories = self.category_sets()
        return Evaluation(
            model=self.model,
            scheme=self.scheme,
            examples=self.examples,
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
            feedback=score_feedback(self.found),
        )


def predict(
    pipeline: Pipeline, examples: Sequence[Example], *, classify: bool = True
) -> Predictions:
    """Run the model on the examples' raw texts and, with `classify`, on their given terms."""

    def run(asked: Sequence[Example], requests: Sequence[Request]) -> Pairs:
        return [(e, a.opinions) for e, a in zip(asked, pipeline.analyses(requests), strict=True)]

    model = pipeline.model
    raw, named = plan_predictions(pipeline, examples, classify=classify)
    found = run(raw, [Request(e.text) for e in raw])
    given = run(named, [Request(e.text, [span for span, _ in given_terms(e)]) for e in named])
    return Predictions(
        model=model.name,
        scheme=pipeline.scheme_name,
        examples=len(examples),
        found=found,
        categories=frozenset(pipeline.labels),
        given=given,
        links=[link for pair in given for link in _links(model, *pair)],
    )


def plan_predictions(
    pipeline: Pipeline, examples: Sequence[Example], *, classify: bool
) -> tuple[list[Example], list[Example]]:
    """The examples to analyse, cut to the layers that the model covers, and those to classify."""
    model = pipeline.model
    layers = {Layer.TERMS} if model.has("tagger") else set()
    layers |= {Layer.CATEGORIES} if pipeline.scheme else set()
    layers |= {Layer.TOPICS, Layer.REQUESTS} if layers else set()
    raw = [replace(e, layers=e.layers & layers) for e in examples if e.layers & layers]
    named = [e for e in examples if given_terms(e)] if classify and model.has("polarity") else []
    return raw, named


def _answers(
    example: Example, opinions: Sequence[Opinion]
) -> list[tuple[tuple[int, int], Polarity, Opinion | None]]:
    """Each given term's span, its gold polarity and the model's answer."""
    by_span = {(o.aspect.start, o.aspect.end): o for o in opinions if o.aspect}
    return [(span, gold, by_span.get(span)) for span, gold in given_terms(example)]


def _links(model: Model, example: Example, opinions: Sequence[Opinion]) -> Iterator[str]:
    if model.entities is None:
        return
    answers = _answers(example, opinions)
    passages = model.segmenter.passages(example.text, unbroken=[span for span, *_ in answers])
    for span, _, opinion in answers:
        if opinion is None or opinion.entity or (home := home_of(span, passages)) is None:
            yield "linked" if opinion and opinion.entity else "unlinked"
        else:
            link = model.entities.link(passages[home], passages[home].words_in(*span))
            yield "rejected" if link else "unlinked"
