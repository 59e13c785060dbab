"""Choose the rules and the calibration of a model that finds expressions, on validation data."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from aspectra.corpora.benchmarks import load_corpus
from aspectra.evaluation.feedback import quick_scores
from aspectra.evaluation.predictions import Predictions
from aspectra.model.model import Model, Scheme
from aspectra.model.schemes import resolve_scheme
from aspectra.opinions import Example, Layer
from aspectra.training.data.subjects import read_table
from aspectra.training.data.validation_sets import ValidationSet
from aspectra.training.export.calibration import fit_calibration
from aspectra.training.export.confidence import calibrate_schemes, pooled_weights
from aspectra.training.export.stored_readings import Stored, read_once, with_rules, with_scheme
from aspectra.training.export.thresholds import category_score, term_f1
from aspectra.training.recipe import OpinionSettings

_Grid = Mapping[str, Sequence[float]]
_FINDING: _Grid = {
    "expression_threshold": (0.4, 0.5, 0.6, 0.7, 0.8),
    "judged_threshold": (0.4, 0.6, 0.8, 0.95),
    "term_share": (0.3, 0.55, 0.8, 1.0),
}
_BY_SENTENCE: _Grid = {
    "sentence": (0.0, 0.5, 1.0, 2.0),
    "floor": (0.0, 0.05, 0.15, 0.25, 0.35, 0.45),
    "implied": (1.0, 0.85, 0.7, 0.55, 0.4),
    "none": (-3.0, -1.5, 0.0, 1.5),
    "polarity": (0.0, 0.3, 0.6),
}
# Where a benchmark scores sentences, Hier-GCN was taught by the very labels that count.
_FROM_SENTENCES = {"sentence": 1.0, "floor": 0.35, "implied": 0.7, "polarity": 0.3}
# From no Hier-GCN at all, a search by one setting at a time ends in a worse corner of the grid.
_FROM_REVIEWS = {"sentence": 0.5, "floor": 0.05, "implied": 0.85, "none": 1.5}
# A floor shows its worth on the texts that hold no opinion. A scheme with fewer than this cannot
# choose one, and gets the highest: over all the benchmarks' schemes, the score is level there.
_FEWEST_QUIET = 100
_OWN: _Grid = {
    "none": (-4.0, -2.5, -1.0, 0.5, 2.0, 3.5, 5.0),
    "spelling": (0.0, 4.0, 7.0, 10.0),
    "expression": (0.0, 3.0, 6.0, 9.0),
    "aspect": (0.0, 3.0, 6.0, 9.0),
    "topic": (0.0, 4.0, 8.0),
}
# These settings depend on each other, so the search starts among them and goes round twice.
_OWN_START = {"spelling": 7.0, "expression": 6.0, "aspect": 3.0, "topic": 4.0}
# The score counts pairs, whatever their topic is called, so it cannot say when a name is wrong and
# should give way to the opinion's own words. That is not tuned.
_TOPICS: _Grid = {"topic_words": (0.0, 0.08, 0.15), "topic_spelling": (2.5, 4.0, 6.0)}
# A setting leaves its default only for a gain of this many points.
_WORTH = 0.05
# One scheme's validation set is small, so more of a gain on it is chance.
_WORTH_FOR_ONE = 0.5
# F1 is flat near its peak. There, more complaints are worth finding until as many are wrong.
_COMPLAINT_WEIGHT = 0.2
_MOST_UNSEEN = 500


def tune_rules(model: Model, sets: Sequence[Stored], *, thresholds: bool) -> Model:
    """One setting at a time, each with those before it fixed. Calibration is always fitted."""
    if thresholds:
        # Naming the topic is most of what decoding costs, and few settings depend on it.
        model = replace(_decisions(replace(model, topics=None), sets), topics=model.topics)
    plain = with_rules(model, calibration={})
    named = [x for s in sets for x in s.predictions(plain, found=False).outcomes()["named"]]
    if named and (thresholds or "named" not in model.manifest.decoding.calibration):
        model = with_rules(model, calibration={"named": fit_calibration(named)})
    return calibrate_schemes(model, sets)


def tune_unseen_domains(
    model: Model, sets: Sequence[Stored], settings: OpinionSettings, threads: int
) -> Model:
    """Choose how users' own categories and topics are read, on domains that training never saw.

    Each is tried by its categories' names alone, with their descriptions where it has them, and
    with only every other category, so that leaving an opinion unfiled is also worth something.
    """
    file = settings.unseen_descriptions
    descriptions = read_table(file, dict[str, dict[str, str]]) if file else {}
    schemes: dict[str, Scheme] = {}
    unseen = []
    for corpus in settings.unseen:
        examples = load_corpus(corpus, split="dev").examples[:_MOST_UNSEEN]
        names = sorted({o.category for e in examples for o in e.opinions if o.category})
        stored = None
        for categories in filter(None, (names, descriptions.get(examples[0].scheme), names[::2])):
            scheme = resolve_scheme(model, categories)
            assert scheme is not None
            held_out = ValidationSet(corpus, name := f"unseen {len(schemes)}", examples, False)
            schemes[name] = scheme
            # The probabilities do not depend on the scheme, so the texts are read only once.
            stored = stored or read_once(replace(model, schemes=schemes), held_out, threads)
            found = [(_within(categories, e), findings) for e, findings in stored.found]
            unseen.append(replace(stored, held_out=held_out, found=found))

    def score(candidate: Model) -> float:
        return fmean(_review_score(candidate, [each]) for each in unseen)

    trial = replace(model, schemes=schemes, topics=None)
    for name in schemes:
        trial = with_scheme(trial, name, **_OWN_START)
    for _ in range(2):
        trial = _climb(trial, _OWN, score, list(schemes))
    own = next(iter(trial.schemes.values())).info.filing
    assert own is not None
    weights = pooled_weights(trial, unseen)

    familiar = [each for each in sets if each.held_out.is_feedback]
    strange = [*{s.held_out.corpus: s for s in unseen if s.held_out.is_feedback}.values()]

    def topics(candidate: Model) -> float:
        both = (_feedback(replace(candidate, schemes={}), s) for s in (familiar[::2], strange))
        return sum(each["topics"] for each in both)

    return _climb(with_rules(model, own=own.model_copy(update=weights)), _TOPICS, topics)


def _within(categories: Collection[str], example: Example) -> Example:
    opinions = (
        o if o.category in categories else replace(o, category=None) for o in example.opinions
    )
    return replace(example, opinions=tuple(opinions))


def _decisions(model: Model, sets: Sequence[Stored]) -> Model:
    reviews = [each for each in sets if each.held_out.is_feedback]
    others = [each for each in sets if not each.held_out.is_feedback]
    with_terms = [each for each in others if each.scores_terms]

    def terms(candidate: Model) -> float:
        return term_f1(_found(replace(candidate, schemes={}), with_terms))

    def finding(candidate: Model) -> float:
        return _review_score(candidate, reviews) + terms(candidate)

    def requests(candidate: Model) -> float:
        return _feedback(replace(candidate, schemes={}), reviews)["requests"]

    def accuracy(candidate: Model) -> float:
        given = (each.predictions(candidate, found=False) for each in others or sets)
        return 100 * fmean([right for each in given for right in each.right_terms()] or [0])

    model = _climb(model, {"term_threshold": (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)}, terms)
    model = _climb(model, _FINDING, finding)
    model = _climb(model, {"request_threshold": (0.2, 0.35, 0.5, 0.65)}, requests)
    model = _climb(model, {"named_share": (0.2, 0.4, 0.6, 0.8, 1.0)}, accuracy)

    # The schemes that only feedback scores have a few dozen reviews each, so they share settings.
    apart = {
        each.held_out.scheme
        for each in others
        if any(Layer.CATEGORIES in e.layers for e, _ in each.found)
    }
    for name in filter(apart.__contains__, list(model.schemes)):
        own = [each for each in sets if each.held_out.scheme == name]
        grid, model = dict(_BY_SENTENCE), with_scheme(model, name, **_FROM_SENTENCES)
        if sum(len(each.left_alone()) for each in _found(model, own)) < _FEWEST_QUIET:
            model = with_scheme(model, name, floor=max(grid.pop("floor")))
        model = _climb(model, grid, partial(_categories, sets=own), [name])
    if shared := [name for name in model.schemes if name not in apart]:
        own = [each for each in sets if each.held_out.scheme in shared]
        for name in shared:
            model = with_scheme(model, name, **_FROM_REVIEWS)
        model = _climb(model, _BY_SENTENCE, partial(_categories, sets=own), shared)
    return model


def _climb(
    model: Model, grid: _Grid, score: Callable[[Model], float], schemes: Sequence[str] = ()
) -> Model:
    """Take each key's best value in turn. With `schemes`, the keys are those of their filings."""
    best, worth = score(model), _WORTH_FOR_ONE if len(schemes) == 1 else _WORTH
    for key, values in grid.items():
        for value in values:
            candidate = model if schemes else with_rules(model, **{key: value})
            for name in schemes:
                candidate = with_scheme(candidate, name, **{key: value})
            if candidate.manifest != model.manifest and (found := score(candidate)) > best + worth:
                model, best = candidate, found
    return model


def _found(model: Model, sets: Sequence[Stored]) -> list[Predictions]:
    return [each.predictions(model, given=False) for each in sets]


def _feedback(model: Model, sets: Sequence[Stored]) -> dict[str, float]:
    return quick_scores([pair for each in _found(model, sets) for pair in each.found])


def _review_score(model: Model, sets: Sequence[Stored]) -> float:
    scores = _feedback(model, sets)
    complaints = min(scores["complaints_found"], scores["complaints_right"])
    return scores["f1"] + _COMPLAINT_WEIGHT * complaints


def _categories(model: Model, sets: Sequence[Stored]) -> float:
    """The mean of the scores on whole reviews and on the benchmarks' sentences."""
    reviews, others = (
        [s for s in sets if s.held_out.is_feedback == kind] for kind in (True, False)
    )
    scores = [_review_score(model, reviews)] if reviews else []
    return fmean([*scores, category_score(_found(model, others))] if others else scores or [0])
