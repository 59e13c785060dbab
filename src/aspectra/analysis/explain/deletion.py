"""An opinion as something to experiment on: what becomes of it when words or edges are gone?"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aspectra.analysis.decoding.opinions import Claim, Merger
from aspectra.analysis.heads import detected, mark_spans, read_passage, sigmoid, softmax
from aspectra.arrays import Floats
from aspectra.model.model import Model, Scheme
from aspectra.text.passages import Passage, Word, whole_words


class Outcome(NamedTuple):
    """The probability of the opinion as it was given, and whether the model would still give it."""

    support: float
    holds: bool
    polarity: int


@dataclass(frozen=True, eq=False)
class Subject:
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

    def most(self, count: int) -> int:
        """How many words may be deleted: with over half gone, little of a sentence is left."""
        return min(count, len(self.words), max(1, len(whole_words(self.passage.words)) // 2))

    @cached_property
    def states(self) -> Floats:
        return self._encode(self.passage.ids, self.term)

    @cached_property
    def focus(self) -> Floats:
        """(1, n): the term's span, or the category's attention."""
        if self.term or self.scheme is None or self.claim.category is None:
            return mark_spans([self.term], self.states)
        query = self.scheme.queries[self.claim.category.index, : self.states.shape[2]]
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

    def without(self, words: Collection[Word] = (), *, entity: Floats | None = None) -> Outcome:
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
        return Outcome(presence * float(polarity[claim.best]), present and best == claim.best, best)

    def survives(self, words: Collection[Word]) -> bool:
        """Whether a whole new reading, with terms found and linked afresh, has this opinion."""
        claim, passage = self.claim, self.passage.without(words)
        if not passage.words:
            return False
        merger, span = Merger(self.scheme, self.model.manifest.decoding), claim.key[0]
        named = [span] if span and claim.kind == "named" else None
        reading = read_passage(self.model, self.scheme, passage, named)
        again = merger.named(reading) if named else merger.claims(reading)
        alike = [each for each in again if each.best == claim.best]
        if claim.term:
            return any(each.key[0] == span for each in alike)
        return claim.key[1] in [each.category.index for each in alike if each.category]

    def _tokens_in(self, passage: Passage) -> range:
        term = self.claim.term
        return passage.tokens_of(passage.words_in(term.start, term.end)) if term else range(0)

    def _encode(self, ids: tuple[int, ...], term: range) -> Floats:
        model = self.model
        return model.encode(model.segmenter.pair(ids, term) if model.manifest.pairs else ids)
