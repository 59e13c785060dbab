"""Fit what `confidence` means under each scheme of a model that finds expressions."""

from collections.abc import Sequence
from dataclasses import replace

from aspectra.analysis.decoding.by_expressions import UNCALIBRATED
from aspectra.evaluation.protocols import category_items, term_items
from aspectra.model.model import Model
from aspectra.opinions import Layer
from aspectra.training.export.calibration import fit_weights
from aspectra.training.export.stored_readings import Stored, with_scheme

# An opinion's evidence, and whether the labels bear it out.
_Outcome = tuple[tuple[float, ...], bool]
_KINDS = ("with_aspect", "without_aspect")
# How many opinions' worth of belief a scheme's calibration has in the one that it starts from.
_SHARED_BELIEF = 30.0


def pooled_weights(model: Model, sets: Sequence[Stored]) -> dict[str, tuple[float, ...]]:
    """One calibration for all the sets, under the keys of a filing."""
    found = [_outcomes(model, each) for each in sets]
    return {
        kind: fit_weights([x for own in found for x in own[kind]], UNCALIBRATED) for kind in _KINDS
    }


def calibrate_schemes(model: Model, sets: Sequence[Stored]) -> Model:
    """Each scheme's starts from the one that it inherits, or else from that of all together.

    A term is right less often than its category. So where a benchmark scores a scheme's terms, its
    aspects start from such benchmarks alone, and those that score only categories have no say.
    """
    quick = replace(model, topics=None)
    found = [(each, _outcomes(quick, each)) for each in sets if each.held_out.scheme]
    for kind in _KINDS:
        judged = [(each, own[kind]) for each, own in found]
        strict = [(s, own) for s, own in judged if s.scores_terms and kind == "with_aspect"]
        shared, by_terms = (
            fit_weights([x for _, own in some for x in own], UNCALIBRATED)
            for some in (judged, strict)
        )
        for name, scheme in model.schemes.items():
            has_terms = any(each.held_out.scheme == name for each, _ in strict)
            outcomes = [
                outcome
                for each, own in judged
                if each.held_out.scheme == name
                and (not has_terms or each.scores_terms or each.held_out.is_feedback)
                for outcome in own
            ]
            start = getattr(scheme.info.filing, kind) or (by_terms if has_terms else shared)
            model = with_scheme(model, name, **{kind: fit_weights(outcomes, start, _SHARED_BELIEF)})
    return model


def _outcomes(model: Model, stored: Stored) -> dict[str, list[_Outcome]]:
    found: dict[str, list[_Outcome]] = {kind: [] for kind in _KINDS}
    by_terms = stored.scores_terms
    for example, opinion, claim in stored.claims(model):
        if opinion.aspect and by_terms and Layer.TERMS in example.layers:
            ours, gold = (term_items(x, with_polarity=True) for x in ([opinion], example.opinions))
        elif opinion.category and Layer.CATEGORIES in example.layers:
            ours, gold = category_items([opinion]), category_items(example.opinions)
        else:
            continue
        kind = "with_aspect" if opinion.aspect else "without_aspect"
        found[kind].append((claim.evidence, ours <= gold))
    return found
