"""A validation set that has been read once, and can then be decoded under any settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from aspectra.analysis.decoding.claims import Claim, Decoded
from aspectra.analysis.decoding.opinions import claims_of, make_decoder
from aspectra.analysis.pipeline import Findings, Pipeline, Request
from aspectra.evaluation.predictions import Predictions, plan_predictions
from aspectra.evaluation.protocols import given_terms
from aspectra.model.manifest import SchemeInfo
from aspectra.model.model import Model
from aspectra.opinions import Example, Layer, Opinion
from aspectra.training.data.validation_sets import ValidationSet

# No threshold is tried below this one, so a reading at it serves them all.
LOWEST = 0.05


@dataclass(frozen=True)
class Stored:
    held_out: ValidationSet
    found: list[tuple[Example, Findings]]
    given: list[tuple[Example, Findings]]

    @property
    def scores_terms(self) -> bool:
        """Whether it is a benchmark that judges an aspect by its exact words."""
        labelled = any(Layer.TERMS in example.layers for example, _ in self.found)
        return labelled and not self.held_out.is_feedback

    def predictions(self, model: Model, *, found: bool = True, given: bool = True) -> Predictions:
        """What `model`, which differs from the one that read only in its settings, would say."""
        scheme = model.schemes.get(self.held_out.scheme or "")

        def opinions(
            pairs: Sequence[tuple[Example, Findings]],
        ) -> list[tuple[Example, Sequence[Opinion]]]:
            return [(e, each.analysis().opinions) for e, each in self._decoded(model, pairs)]

        return Predictions(
            model=model.name,
            scheme=self.held_out.scheme,
            examples=len(self.held_out.examples),
            found=opinions(self.found if found else []),
            categories=frozenset(scheme.info.names if scheme else ()),
            given=opinions(self.given if given else []),
        )

    def claims(self, model: Model) -> Iterator[tuple[Example, Opinion, Claim]]:
        """Each opinion that is found, beside what its confidence is made from."""
        for example, findings in self._decoded(model, self.found):
            both = zip(
                findings.analysis().opinions, claims_of(findings.passages, None), strict=True
            )
            yield from ((example, opinion, claim) for opinion, (claim, _) in both)

    def _decoded(
        self, model: Model, pairs: Sequence[tuple[Example, Findings]]
    ) -> Iterator[tuple[Example, Findings]]:
        scheme = model.schemes.get(self.held_out.scheme or "")
        decode = make_decoder(model, scheme)
        for example, findings in pairs:
            passages = [Decoded(reading, decode(reading)) for reading, _ in findings.passages]
            yield example, replace(findings, scheme=scheme, passages=passages)


def read_once(model: Model, held_out: ValidationSet, threads: int) -> Stored:
    graphs = tuple(name for name in model.manifest.graphs if name != "expression")
    manifest = model.manifest.with_rules(term_threshold=LOWEST * 2, expression_threshold=LOWEST * 4)
    lenient = replace(model, manifest=manifest.model_copy(update={"graphs": graphs}), topics=None)
    if scheme := model.schemes.get(held_out.scheme or ""):
        filing = scheme.info.filing and scheme.info.filing.model_copy(update={"implied": 0.99})
        rule = {"threshold": LOWEST, "any_threshold": LOWEST, "filing": filing}
        scheme = replace(scheme, info=scheme.info.model_copy(update=rule))
    pipeline = Pipeline(lenient, scheme, threads, screen=False)
    raw, named = plan_predictions(pipeline, held_out.examples, classify=held_out.gives_terms)
    found = pipeline.findings(Request(e.text) for e in raw)
    given = pipeline.findings(Request(e.text, [s for s, _ in given_terms(e)]) for e in named)
    return Stored(held_out, [*zip(raw, found, strict=True)], [*zip(named, given, strict=True)])


def with_rules(model: Model, **changes: object) -> Model:
    return replace(model, manifest=model.manifest.with_rules(**changes))


def with_scheme(model: Model, name: str, **changes: object) -> Model:
    """The changes are to the scheme's own keys, or to those of its filing."""
    scheme = model.schemes[name]
    update = {key: changes[key] for key in changes if key in SchemeInfo.model_fields}
    if filing := scheme.info.filing:
        rest = {key: changes[key] for key in changes.keys() - update.keys()}
        update.setdefault("filing", filing.model_copy(update=rest))
    schemes = {**model.schemes, name: replace(scheme, info=scheme.info.model_copy(update=update))}
    manifest = model.manifest.model_copy(
        update={"schemes": tuple(s.info for s in schemes.values())}
    )
    return replace(model, schemes=schemes, manifest=manifest)
