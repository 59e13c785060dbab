"""Decode a model whose unit is the opinion: an expression, with its aspect or none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aspectra.analysis.decoding.claims import Claim, Detection, calibrated
from aspectra.analysis.decoding.shared_words import spelling_bonus, words_at
from aspectra.analysis.decoding.topics import Topics
from aspectra.analysis.readings import Candidates, Offsets, Reading, Stretch, Term, Vectors
from aspectra.arrays import Floats, logit, softmax
from aspectra.model.manifest import ConfidenceKind, Decoding, Filing, OpinionRules
from aspectra.model.model import Scheme
from aspectra.opinions import POLARITIES, Polarity

_NEGATIVE, _NEUTRAL = map(POLARITIES.index, (Polarity.NEGATIVE, Polarity.NEUTRAL))
_TINY = 1e-4
# Until it is calibrated, a confidence is the product of the opinion's probabilities.
UNCALIBRATED = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0)


class _Choice(NamedTuple):
    """A candidate that is taken for an opinion, or a term that is only mentioned."""

    row: int
    expression: Stretch | None
    term: Term | None
    polarity: Floats
    presence: float
    judged: bool = True


@dataclass(frozen=True)
class ExpressionDecoder:
    scheme: Scheme | None
    decoding: Decoding
    rules: OpinionRules
    topics: Topics | None

    @cached_property
    def filing(self) -> Filing:
        return (self.scheme and self.scheme.info.filing) or Filing()

    def __call__(self, reading: Reading) -> list[Claim]:
        return self.each([reading])[0]

    def each(self, readings: Sequence[Reading]) -> list[list[Claim]]:
        """Each reading's claims. Their topics are named together, which is several times faster."""
        found = list(map(self._claims, readings))
        if self.topics:
            self.topics.name(
                [
                    (claim, reading.passage)
                    for reading, (said, implied) in zip(readings, found, strict=True)
                    for claim in (*said, *implied)
                ]
            )
        return [
            said if reading.named else [*_distinct(said), *implied]
            for reading, (said, implied) in zip(readings, found, strict=True)
        ]

    def _claims(self, reading: Reading) -> tuple[list[Claim], list[Claim]]:
        """Those that words carry, and those that only Hier-GCN finds."""
        candidates = reading.candidates
        assert candidates is not None
        if reading.presence is not None and not self.filing.reads_sentences:
            reading = replace(reading, presence=None, polarity=None)
        said = [
            e
            for e, expression in enumerate(candidates.expressions)
            if expression.support >= self.rules.expression_threshold
        ]
        choose = self._named if reading.named else self._found
        choices = list(choose(candidates, said, reading.terms))
        categories = self._file(reading, candidates, choices)
        claims = []
        for choice, category in zip(choices, categories, strict=True):
            polarity = choice.polarity
            if category and not reading.named and (share := self.filing.polarity):
                # Hier-GCN has one polarity for a category, so it cannot speak for two that differ.
                alike = zip(choices, categories, strict=True)
                moods = {c.polarity.argmax() for c, o in alike if o and o.index == category.index}
                if len(moods) == 1:
                    polarity = (1 - share) * polarity + share * category.polarity
            claims.append(self._claim(reading, choice._replace(polarity=polarity), category))
        return claims, [] if reading.named else [*self._implied(reading, candidates, claims)]

    def _named(
        self, candidates: Candidates, said: Sequence[int], terms: Sequence[Term]
    ) -> Iterator[_Choice]:
        """One for each aspect that the user named, with the expression that is most about it."""
        rows, link, share = candidates.rows, candidates.link, self.rules.named_share
        for t, term in enumerate(terms):
            linked = {rows[e, t]: candidates.expressions[e] for e in said if (e, t) in rows}
            kept = [row for row in linked if link[row] >= self.rules.link_threshold]
            kept = sorted(kept, key=lambda row: -link[row]) or [rows[None, t]]
            polarity = share * term.polarity + (1 - share) * candidates.polarity[kept].mean(axis=0)
            best = polarity.argmax()
            row = next((r for r in kept if candidates.polarity[r].argmax() == best), kept[0])
            yield _Choice(row, linked.get(row), term, polarity, 1.0)

    def _found(
        self, candidates: Candidates, said: Sequence[int], terms: Sequence[Term]
    ) -> Iterator[_Choice]:
        """Each expression with the terms that it is about, then the terms that are left."""
        rows, link, rules = candidates.rows, candidates.link, self.rules
        kept = [t for t, term in enumerate(terms) if term.support >= self.decoding.term_threshold]
        pairs: list[tuple[int, int | None]] = []
        for e in said:
            links = {t: link[rows[e, t]] for t in (None, *kept) if (e, t) in rows}
            linked = [t for t in links if t is not None and links[t] >= rules.link_threshold]
            pairs += [(e, t) for t in linked] or [(e, max(links, key=links.__getitem__))]
        moods: dict[int | None, set[int]] = {}
        for pair in pairs:
            moods.setdefault(pair[1], set()).add(int(candidates.polarity[rows[pair]].argmax()))

        def blended(row: int, t: int | None) -> Floats:
            own: Floats = candidates.polarity[row]
            # A term has one polarity, so it has no say in "delicious but overpriced".
            if t is None or len(moods.get(t, ())) > 1:
                return own
            return (1 - rules.term_share) * own + rules.term_share * terms[t].polarity

        for e, t in pairs:
            expression, term = candidates.expressions[e], None if t is None else terms[t]
            yield _Choice(rows[e, t], expression, term, blended(rows[e, t], t), expression.presence)
        for t in (t for t in kept if t not in moods):
            row = rows[None, t]
            if link[row] >= rules.judged_threshold:
                yield _Choice(row, None, terms[t], blended(row, t), link[row])
            else:
                neutral = np.eye(3, dtype=np.float32)[_NEUTRAL]
                polarity = link[row] * blended(row, t) + (1 - link[row]) * neutral
                yield _Choice(row, None, terms[t], polarity, 1.0, judged=False)

    def _file(
        self, reading: Reading, candidates: Candidates, choices: Sequence[_Choice]
    ) -> list[Detection | None]:
        """Each choice's category, if one fits it better than none."""
        if not choices or self.scheme is None or self.scheme.places is None:
            return [None] * len(choices)
        rows, filing, places = [choice.row for choice in choices], self.filing, self.scheme.places
        weights = np.array(filing.vector_weights, dtype=np.float32)
        logits = np.empty((len(rows), len(places) + 1), dtype=np.float32)
        logits[:, :-1] = (weights @ candidates.vectors[rows]) @ places[:, :-1].T + places[:, -1]
        if filing.spelling:
            said = (words_at(reading.passage, _spans(choice)) for choice in choices)
            logits[:, :-1] += spelling_bonus(self.scheme, said)
        logits[:, -1] = candidates.no_category[rows] + filing.none
        presence, by_sentence = reading.presence, reading.polarity
        if presence is not None and filing.sentence:
            logits += filing.sentence * np.log(np.append(presence, 1 - presence.max()) + _TINY)
        chances = softmax(logits)
        return [
            Detection(
                best,
                float(own[best]),
                choice.polarity if by_sentence is None else by_sentence[best],
            )
            if choice.judged
            and best < len(places)
            and (presence is None or presence[best] >= filing.floor)
            else None
            for choice, own, best in zip(choices, chances, chances.argmax(1).tolist(), strict=True)
        ]

    def _implied(
        self, reading: Reading, candidates: Candidates, claims: Sequence[Claim]
    ) -> Iterator[Claim]:
        """The categories that Hier-GCN finds in the sentence, and no expression carries."""
        if reading.presence is None or reading.polarity is None:
            return
        carried = {claim.category.index for claim in claims if claim.category}
        for index in (reading.presence > self.filing.implied).nonzero()[0].tolist():
            if index not in carried:
                presence, polarity = float(reading.presence[index]), reading.polarity[index]
                choice = _Choice(candidates.rows[None, None], None, None, polarity, presence)
                yield self._claim(reading, choice, Detection(index, presence, polarity))

    def _claim(self, reading: Reading, choice: _Choice, category: Detection | None) -> Claim:
        row, _, term, polarity, presence, judged = choice
        candidates = reading.candidates
        assert candidates is not None
        best = int(polarity.argmax()) if judged else _NEUTRAL
        sure = float(polarity[best])
        kind: ConfidenceKind = "named" if reading.named else "term" if term else "implied"
        evidence: tuple[float, ...] = (logit(sure),)
        weights: tuple[float, ...] | None = self.decoding.calibration.get(kind, (1.0, 0.0))
        if not reading.named:
            filed = category.presence if category else 1.0
            in_sentence = 0.0
            if category and reading.presence is not None:
                in_sentence = logit(float(reading.presence[category.index]))
            about = logit(term.presence) if term else 0.0
            whole = logit(presence * sure * filed)
            evidence = (whole, logit(presence), logit(sure), about, in_sentence)
            weights = self.filing.with_aspect if term else self.filing.without_aspect
        return Claim(
            kind,
            term,
            category,
            self.rules.named_share if reading.named else self.rules.term_share,
            presence,
            polarity,
            best,
            evidence,
            calibrated(evidence, weights or UNCALIBRATED),
            expression=_spans(choice)[1],
            request=best == _NEGATIVE and candidates.request[row] >= self.rules.request_threshold,
            vectors=Vectors(*candidates.vectors[row]),
            no_category=float(candidates.no_category[row]),
        )


def _spans(choice: _Choice) -> tuple[Offsets | None, Offsets | None]:
    """Those of its aspect and its expression."""
    term, said = choice.term, choice.expression
    return (term.start, term.end) if term else None, (said.start, said.end) if said else None


def _distinct(claims: Sequence[Claim]) -> list[Claim]:
    """In the order of the text. Two words that say the same of one thing are one opinion."""
    best: dict[object, Claim] = {}
    for claim in sorted(claims, key=lambda claim: -claim.presence):
        best.setdefault((claim.subject, claim.best, claim.topic, claim.request), claim)
    return sorted(best.values(), key=lambda c: (c.subject[0] or c.expression, c.expression or ()))
