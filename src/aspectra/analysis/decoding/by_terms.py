"""Decode a model whose units are the term and the sentence, as every format-1 model's are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aspectra.analysis.decoding.claims import Claim, Detection, calibrated
from aspectra.analysis.readings import Reading, Term
from aspectra.arrays import Floats, logit
from aspectra.model.manifest import ConfidenceKind, Decoding, Operating

_TERM_SHARES = {"term": 1.0, "blend": 0.5, "category": 0.0}


@dataclass(frozen=True)
class TermDecoder:
    scheme: Operating | None
    decoding: Decoding

    def __call__(self, reading: Reading) -> list[Claim]:
        categories = []
        if self.scheme and reading.presence is not None and reading.polarity is not None:
            categories = [
                Detection(i, float(reading.presence[i]), reading.polarity[i])
                for i in detected(reading.presence, self.scheme).nonzero()[0].tolist()
            ]
        if reading.named:
            return [
                self._claim("named", term, next(iter(self._links(term, categories)), None), 1.0)
                for term in reading.terms
            ]
        terms = [term for term in reading.terms if term.support >= self.decoding.term_threshold]
        return list(self._found(terms, categories))

    def each(self, readings: Sequence[Reading]) -> list[list[Claim]]:
        return list(map(self, readings))

    def _found(self, terms: Sequence[Term], categories: Sequence[Detection]) -> Iterator[Claim]:
        """The terms in order, then the categories that none of them covers."""
        links = [self._links(term, categories) for term in terms]
        covers = Counter(link.index for linked in links for link in linked)
        for term, linked in zip(terms, links, strict=True):
            if not linked:
                yield self._claim("term", term, None, 1.0)
            for link in linked:
                # A category has one polarity for the sentence, so it cannot speak for two terms.
                rule = self.decoding.polarity_rule if covers[link.index] < 2 else "term"
                yield self._claim("term", term, link, _TERM_SHARES[rule])
        for each in categories:
            if each.index not in covers:
                yield self._claim("implied", None, each, 0.0)

    def _claim(
        self, kind: ConfidenceKind, term: Term | None, category: Detection | None, share: float
    ) -> Claim:
        source = term or category
        assert source is not None
        polarity = source.polarity
        if term and category and share < 1:
            polarity = share * term.polarity + (1 - share) * category.polarity
        weights = self.decoding.calibration.get(kind, (1.0, 0.0))
        if kind == "implied" and self.scheme and self.scheme.calibration:
            weights = self.scheme.calibration
        presence, best = source.presence, int(polarity.argmax())
        evidence = (logit(presence * float(polarity[best])),)
        confidence = calibrated(evidence, weights)
        return Claim(kind, term, category, share, presence, polarity, best, evidence, confidence)

    def _links(self, term: Term, categories: Sequence[Detection]) -> list[Detection]:
        """The detected categories that a term covers, best first."""
        match = term.match
        if match is None:
            return []
        linked = [c for c in categories if match[c.index] > self.decoding.match_threshold]
        return sorted(linked, key=lambda link: -link.presence * match[link.index])


def detected(probabilities: Floats, rule: Operating) -> NDArray[np.bool_]:
    """Equation 10 of Hier-GCN, and the scheme's rule for the sentence as a whole.

    Doubt about which of several like categories it is should not leave an opinion with none.
    """
    found = probabilities > rule.threshold
    if rule.any_threshold is not None:
        found[probabilities.argmax()] = True
        found &= 1 - (1 - probabilities).prod() >= rule.any_threshold
    return found
