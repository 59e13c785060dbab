"""An opinion as something to experiment on: what becomes of it when words or edges are gone?"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aspectra.analysis.decoding.by_terms import detected
from aspectra.analysis.decoding.claims import Claim
from aspectra.analysis.decoding.opinions import make_decoder
from aspectra.analysis.heads import mark_spans, read
from aspectra.analysis.readings import Question
from aspectra.arrays import Floats, sigmoid, softmax
from aspectra.model.model import Model, Scheme
from aspectra.opinions import POLARITIES, Polarity
from aspectra.text.fillers import is_filler
from aspectra.text.passages import Passage, Word, whole_words


class Effect(NamedTuple):
    """The probability of the opinion as it was given, and whether the model would still give it."""

    support: float
    holds: bool
    polarity: int


@dataclass(frozen=True, eq=False)
class Experiment:
    """Give it a `remembering` model, so that a sentence's opinions share their encoder passes."""

    model: Model
    scheme: Scheme | None
    passage: Passage
    claim: Claim

    @cached_property
    def term(self) -> range:
        """The term's tokens; none for an implied category."""
        return self._tokens_in(self.passage)

    @cached_property
    def words(self) -> list[Word]:
        """The whole words that an explanation may name, which the term's own are not."""
        return [
            word
            for word in whole_words(self.passage.words)
            if word.stop <= self.term.start or word.first >= self.term.stop
        ]

    def says(self, word: Word) -> bool:
        """Whether the word is in the opinion's expression."""
        return False

    def most(self, count: int) -> int:
        """How many words may be deleted: with over half gone, little of a sentence is left."""
        return min(count, len(self.words), max(1, len(whole_words(self.passage.words)) // 2))

    @cached_property
    def states(self) -> Floats:
        return self._encode(self.passage.ids, self.term)

    @cached_property
    def focus(self) -> Floats:
        """(1, n): the term's span, or the category's attention."""
        queries = self.scheme.queries if self.scheme else None
        if self.term or queries is None or self.claim.category is None:
            return mark_spans([self.term], self.states)
        query = queries[self.claim.category.index, : self.states.shape[2]]
        return softmax(self.states @ query)

    @property
    def kind(self) -> Floats:
        """(1, 6), one-hot: the polarity of a term, or of an implied category."""
        return np.eye(6, dtype=np.float32)[[self.claim.best + 3 * (self.claim.term is None)]]

    @property
    def row(self) -> int | None:
        """The row of the term's entity, if it has a link that the gate kept."""
        return self.claim.term.row if self.claim.term else None

    @cached_property
    def entity(self) -> Floats:
        """z (1, 100), which is zero without a link."""
        table = self.model.entities
        return table.vectors_of([self.row]) if table else np.zeros((1, 100), dtype=np.float32)

    def without(self, words: Collection[Word] = (), *, entity: Floats | None = None) -> Effect:
        """The outcome with some words deleted, or with another vector for the entity.

        The term and its link are taken as given.
        """
        claim, run, passage = self.claim, self.model.runner.run, self.passage.without(words)
        term = self._tokens_in(passage)
        states = self._encode(passage.ids, term)
        polarity, presence, present = np.zeros(3, dtype=np.float32), 1.0, True
        share = claim.term_share
        if share < 1 and self.scheme and claim.category:
            scheme, index = self.scheme, claim.category.index
            assert scheme.queries is not None
            assert scheme.adjacency is not None
            found = run(
                "categories", states=states, queries=scheme.queries, adjacency=scheme.adjacency
            )
            chances = sigmoid(found[0][0])
            kept = bool(detected(chances, scheme.info)[index])
            if claim.term is None:
                presence, present = float(chances[index]), kept
            elif not kept:
                share = 1  # a category that is not detected has no say about its term
            polarity += (1 - share) * softmax(found[1][0, index])
        if share:
            z = self.entity if entity is None else entity
            [logits] = run("polarity", states=states, spans=mark_spans([term], states), entities=z)
            polarity += share * softmax(logits[0])
        best = int(polarity.argmax())
        return Effect(presence * float(polarity[claim.best]), present and best == claim.best, best)

    def survives(self, words: Collection[Word]) -> bool:
        """Whether a whole new reading, with terms found and linked afresh, has this opinion."""
        alike = self._again(words, given=self.claim.kind == "named")
        return any(each.best == self.claim.best for each in alike)

    def _again(
        self, words: Collection[Word], *, given: bool, entity: Floats | None = None
    ) -> list[Claim]:
        """The claims on the same subject in a new reading, in which the term may be `given`."""
        passage, (span, _) = self.passage.without(words), self.claim.subject
        if not passage.words:
            return []
        [reading] = read(
            self.model, self.scheme, [Question(passage, [span] if span and given else None)]
        )
        if entity is not None and reading.states is not None:
            spans = mark_spans([self._tokens_in(passage)], reading.states)
            run = self.model.runner.run
            polarity = softmax(
                run("polarity", states=reading.states, spans=spans, entities=entity)[0][0]
            )
            terms = [
                replace(term, polarity=polarity) if (term.start, term.end) == span else term
                for term in reading.terms
            ]
            reading = replace(reading, terms=terms)
        return list(filter(self._is_alike, make_decoder(self.model, self.scheme)(reading)))

    def _is_alike(self, other: Claim) -> bool:
        (term, category), (other_term, other_category) = self.claim.subject, other.subject
        return other_term == term if term else other_category == category

    def _tokens_in(self, passage: Passage) -> range:
        term = self.claim.term
        return passage.tokens_at(term.start, term.end) if term else range(0)

    def _encode(self, ids: tuple[int, ...], term: range) -> Floats:
        model = self.model
        return model.encode(model.segmenter.pair(ids, term) if model.manifest.pairs else ids)


class ExpressionExperiment(Experiment):
    """For a model that finds expressions. Every trial is a whole new reading of the sentence, in
    its review, since the words that go may be the very expression."""

    @cached_property
    def words(self) -> list[Word]:
        """A word such as "the" may tip a model, but it is no reason."""
        words = super().words
        # The words of an emoji's name go together.
        ends = {word.start: word for word in words}
        firsts = {word.start: word for word in reversed(words)}
        whole = [firsts[start]._replace(stop=last.stop) for start, last in ends.items()]
        return [word for word in whole if not is_filler(word.text)]

    def says(self, word: Word) -> bool:
        start, end = self.claim.expression or (0, 0)
        return word.start < end and start < word.end

    @cached_property
    def focus(self) -> Floats:
        """(1, n): the term, or else the expression, or else the sentence."""
        said = self.passage.tokens_at(*self.claim.expression or (0, 0))
        return mark_spans([self.term or said or self.passage.tokens], self.states)

    def without(self, words: Collection[Word] = (), *, entity: Floats | None = None) -> Effect:
        claim = self.claim
        alike = self._again(words, given=claim.kind == "named", entity=entity)
        if not alike:
            return Effect(0.0, False, POLARITIES.index(Polarity.NEUTRAL))
        best = max(alike, key=lambda c: (c.best == claim.best, c.presence * c.polarity[claim.best]))
        support = best.presence * float(best.polarity[claim.best])
        return Effect(support, best.best == claim.best, best.best)

    def survives(self, words: Collection[Word]) -> bool:
        return self.without(words).holds

    def _is_alike(self, other: Claim) -> bool:
        claim = self.claim
        if claim.term or not claim.expression:
            return super()._is_alike(other)
        start, end = claim.expression
        if other.expression and other.expression[0] < end and start < other.expression[1]:
            return True
        return (other.subject, other.topic) == (claim.subject, claim.topic)


def experiment_on(
    model: Model, scheme: Scheme | None, passage: Passage, claim: Claim
) -> Experiment:
    kind = ExpressionExperiment if model.finds_expressions else Experiment
    return kind(model, scheme, passage, claim)
