"""Merge the heads' readings of a text into one list of opinions."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from aspectra.analysis.heads import ClaimKey, Detection, Reading, Term
from aspectra.arrays import Floats
from aspectra.model.manifest import ConfidenceKind, Decoding
from aspectra.model.model import Scheme
from aspectra.opinions import POLARITIES, Opinion, Span

_TERM_SHARES = {"term": 1.0, "blend": 0.5, "category": 0.0}


@dataclass(frozen=True, slots=True)
class Claim:
    """An opinion in the heads' terms. `term_share` of its polarity comes from the term."""

    kind: ConfidenceKind
    term: Term | None
    category: Detection | None
    term_share: float
    presence: float
    polarity: Floats

    @property
    def best(self) -> int:
        return int(self.polarity.argmax())

    @property
    def subject(self) -> ClaimKey:
        return (
            (self.term.start, self.term.end) if self.term else None,
            self.category.index if self.category else None,
        )

    @property
    def key(self) -> ClaimKey:
        """What the polarity depends on, which claims with one explanation share."""
        term, category = self.subject
        return term, category if self.term_share < 1 else None


@dataclass(frozen=True)
class Merger:
    scheme: Scheme | None
    decoding: Decoding

    def found(self, text: str, readings: Sequence[Reading]) -> Iterator[Opinion]:
        """Each sentence's terms in order, then the categories that none of them covers."""
        for _, windows in groupby(readings, key=lambda reading: reading.sentence_start):
            implied: dict[tuple[ClaimKey, int], tuple[Claim, Reading]] = {}
            for reading in windows:
                for claim in self.claims(reading):
                    # The windows of a long sentence must not repeat an opinion.
                    key = (claim.key, claim.best)
                    if claim.term:
                        yield self.opinion(text, claim, reading)
                    elif key not in implied or implied[key][0].presence < claim.presence:
                        implied[key] = (claim, reading)
            yield from (self.opinion(text, *pair) for pair in implied.values())

    def claims(self, reading: Reading) -> Iterator[Claim]:
        links = [self._links(term, reading) for term in reading.terms]
        covers = Counter(link.index for linked in links for link in linked)
        for term, linked in zip(reading.terms, links, strict=True):
            if not linked:
                yield Claim("term", term, None, 1.0, term.presence, term.polarity)
            for link in linked:
                # A category has one polarity for the sentence, so it cannot speak for two terms.
                share = _TERM_SHARES[
                    self.decoding.polarity_rule if covers[link.index] < 2 else "term"
                ]
                polarity = share * term.polarity + (1 - share) * link.polarity
                yield Claim("term", term, link, share, term.presence, polarity)
        for each in reading.categories:
            if each.index not in covers:
                yield Claim("implied", None, each, 0.0, each.presence, each.polarity)

    def named(self, reading: Reading) -> Iterator[Claim]:
        """One claim for each aspect that the user named."""
        for term in reading.terms:
            link = next(iter(self._links(term, reading)), None)
            yield Claim("named", term, link, 1.0, 1.0, term.polarity)

    def opinion(self, text: str, claim: Claim, reading: Reading) -> Opinion:
        term, category = claim.term, claim.category
        slope, intercept = self.decoding.calibration.get(claim.kind, (1.0, 0.0))
        if claim.kind == "implied" and self.scheme and self.scheme.info.calibration:
            slope, intercept = self.scheme.info.calibration
        score = slope * logit(claim.presence * float(claim.polarity[claim.best])) + intercept
        return Opinion(
            aspect=Span.of(text, term.start, term.end) if term else None,
            category=self.scheme.info.categories[category.index].name
            if self.scheme and category
            else None,
            polarity=POLARITIES[claim.best],
            confidence=round((1 + math.tanh(score / 2)) / 2, 4),
            sentence=reading.sentence,
            expression=reading.expressions.get(claim.subject),
            entity=term.entity if term else None,
            explanation=reading.explanations.get(claim.key),
        )

    def _links(self, term: Term, reading: Reading) -> list[Detection]:
        """The detected categories that a term covers, best first."""
        match = term.match
        if match is None:
            return []
        linked = [c for c in reading.categories if match[c.index] > self.decoding.match_threshold]
        return sorted(linked, key=lambda link: -link.presence * match[link.index])


def logit(probability: float) -> float:
    """The log odds, kept finite at the four decimals to which confidences are rounded."""
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))
