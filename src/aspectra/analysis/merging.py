"""Merge the heads' readings of a text into one list of opinions."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from aspectra.analysis.heads import Detection, Reading, Term
from aspectra.analysis.manifest import ConfidenceKind, Decoding
from aspectra.analysis.model import Scheme
from aspectra.graph.vectors import Floats
from aspectra.opinions import POLARITIES, Entity, Opinion, Span


@dataclass(frozen=True)
class Merger:
    scheme: Scheme | None
    decoding: Decoding

    def found(self, text: str, readings: Sequence[Reading]) -> Iterator[Opinion]:
        """Each sentence's terms in order, then the categories that none of them covers."""
        for _, windows in groupby(readings, key=lambda reading: reading.sentence_start):
            implied: dict[tuple[int, int], tuple[Detection, Span]] = {}
            for reading in windows:
                sentence = reading.sentence
                links = [self._links(term, reading) for term in reading.terms]
                covers = Counter(link.index for linked in links for link in linked)
                for term, linked in zip(reading.terms, links, strict=True):
                    aspect = Span.of(text, term.start, term.end)
                    choices: Sequence[Detection | None] = linked
                    for link in choices or [None]:
                        polarity = self._polarity(term, link, covers)
                        yield self._opinion(
                            "term", sentence, aspect, link, term.presence, polarity, term.entity
                        )
                for detection in reading.categories:
                    # The windows of a long sentence must not repeat an opinion.
                    key = (detection.index, int(detection.polarity.argmax()))
                    if detection.index not in covers and (
                        key not in implied or implied[key][0].presence < detection.presence
                    ):
                        implied[key] = (detection, sentence)
            for each, sentence in implied.values():
                yield self._opinion("implied", sentence, None, each, each.presence, each.polarity)

    def named(self, text: str, term: Term, reading: Reading) -> Opinion:
        """The one opinion about an aspect that the user named."""
        link = next(iter(self._links(term, reading)), None)
        aspect = Span.of(text, term.start, term.end)
        return self._opinion(
            "named", reading.sentence, aspect, link, 1.0, term.polarity, term.entity
        )

    def _links(self, term: Term, reading: Reading) -> list[Detection]:
        """The detected categories that a term covers, best first."""
        match = term.match
        if match is None:
            return []
        linked = [c for c in reading.categories if match[c.index] > self.decoding.match_threshold]
        return sorted(linked, key=lambda link: -link.presence * match[link.index])

    def _polarity(self, term: Term, link: Detection | None, covers: Counter[int]) -> Floats:
        # A category has one polarity for the sentence, so it cannot speak for two terms.
        rule = self.decoding.polarity_rule
        if link is None or covers[link.index] > 1 or rule == "term":
            return term.polarity
        return link.polarity if rule == "category" else (term.polarity + link.polarity) / 2

    def _opinion(
        self,
        kind: ConfidenceKind,
        sentence: Span,
        aspect: Span | None,
        category: Detection | None,
        presence: float,
        polarity: Floats,
        entity: Entity | None = None,
    ) -> Opinion:
        best = int(polarity.argmax())
        slope, intercept = self.decoding.calibration.get(kind, (1.0, 0.0))
        score = slope * logit(presence * float(polarity[best])) + intercept
        return Opinion(
            aspect=aspect,
            category=self.scheme.info.categories[category.index].name
            if self.scheme and category
            else None,
            polarity=POLARITIES[best],
            confidence=round((1 + math.tanh(score / 2)) / 2, 4),
            sentence=sentence,
            entity=entity,
        )


def logit(probability: float) -> float:
    """The log odds, kept finite at the four decimals to which confidences are rounded."""
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))
