"""Measure whether explanations are faithful, on the terms that labelled examples give.

Words are deleted from the text itself, which is then classified afresh, as a user would check.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from aspectra.analysis.decoding.opinions import make_decoder
from aspectra.analysis.explain.deletion import Experiment, experiment_on
from aspectra.analysis.explain.remembering import remembering
from aspectra.analysis.explain.search import WORDS, drop, explain_claims
from aspectra.analysis.heads import read
from aspectra.analysis.parallel import in_parallel
from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.analysis.readings import Question
from aspectra.evaluation.concepts import read_concepts, significance
from aspectra.evaluation.protocols import given_terms
from aspectra.evaluation.scores import LabelScore, ScoredItem, score_sets
from aspectra.model.model import Model
from aspectra.monitor import Monitor
from aspectra.opinions import POLARITIES, Example, Mode, Polarity, Span
from aspectra.text.passages import Word

_RANDOM_DRAWS = 3


@dataclass(frozen=True)
class Deletion:
    """With a method's three best words gone: the positive and negative predictions that flip, and
    the accuracy on all terms. Both are percentages."""

    flipped: float
    accuracy: float


@dataclass(frozen=True)
class Faithfulness:
    """`accuracy` is in percent, for the whole model and through or without its explanations.

    `predictors` scores S_t and S_g against the flips that removing the paper's explanations gives.
    `modes` counts those flips, the predicted ones, and the modes that users are shown.
    """

    terms: int
    accuracy: dict[str, float]
    deletions: dict[str, Deletion]
    predictors: dict[str, LabelScore]
    modes: dict[str, dict[str, int]]


@dataclass(frozen=True)
class _Trial:
    gold: Polarity
    polarity: Polarity
    right: dict[str, bool]
    after: dict[str, list[Polarity | None]]
    modes: dict[str, Mode]


def measure_faithfulness(
    model: Model, examples: Sequence[Example], threads: int, monitor: Monitor
) -> Faithfulness | None:
    """None if no example gives a term."""
    given = [example for example in examples if given_terms(example)]

    def trials_of(example: Example) -> list[_Trial]:
        return list(_trials(remembering(model), example))

    by_text = in_parallel(trials_of, given, threads, "Deleting words", monitor)
    trials = [trial for each in by_text for trial in each]
    if not trials:
        return None
    polar = [trial for trial in trials if trial.polarity != Polarity.NEUTRAL]
    counts = {kind: Counter(trial.modes[kind] for trial in trials) for kind in trials[0].modes}
    pairs = [(_parts(t.modes["measured"]), _parts(t.modes["predicted"])) for t in trials]
    scores, nothing = score_sets(pairs).labels, LabelScore(0, 0, 0, 0, 0)
    return Faithfulness(
        terms=len(trials),
        accuracy={way: _percent([t.right[way] for t in trials]) for way in trials[0].right},
        deletions={
            method: Deletion(
                flipped=_percent([p != t.polarity for t in polar for p in t.after[method]]),
                accuracy=_percent([p == t.gold for t in trials for p in t.after[method]]),
            )
            for method in trials[0].after
        },
        predictors={part: scores.get(part, nothing) for part in ("text", "graph")},
        modes={kind: {mode.value: counts[kind][mode] for mode in Mode} for kind in counts},
    )


def _trials(model: Model, example: Example) -> Iterator[_Trial]:
    text, golds = example.text, given_terms(example)
    spans = list(dict(golds))
    decode, chance = make_decoder(model, None), random.Random(text)
    for passage in model.segmenter.passages(text, unbroken=spans):
        named = [s for s in spans if s[0] in passage.owned and passage.words_in(*s)]
        if not named:
            continue
        [reading] = read(model, None, [Question(passage, named)])
        explain_claims(model, None, text, reading, claims := decode(reading))
        by_span = dict(zip(named, claims, strict=True))
        for span, gold in (pair for pair in golds if pair[0] in by_span):
            claim = by_span[span]
            experiment, shown = experiment_on(model, None, passage, claim), claim.explanation
            assert shown is not None
            concepts, count = read_concepts(experiment), experiment.most(WORDS)
            best: dict[str, list[Sequence[Word | Span]]] = {
                "shown": [shown.words],
                "concepts": [concepts.words[:count]],
                "leave_one_out": [leave_one_out(experiment)[:count]],
                "random": [chance.sample(experiment.words, count) for _ in range(_RANDOM_DRAWS)],
            }
            by_text, by_graph = significance(experiment, concepts.words)
            yield _Trial(
                gold=gold,
                polarity=POLARITIES[claim.best],
                right={"model": POLARITIES[claim.best] == gold}
                | {"concepts_alone": POLARITIES[concepts.polarity] == gold}
                | _right_with_subgraph(experiment, gold),
                after={m: [_after(model, text, span, w) for w in sets] for m, sets in best.items()},
                modes={
                    "measured": Mode.of(text=by_text, graph=by_graph),
                    "predicted": Mode.of(text=concepts.predicted[0], graph=concepts.predicted[1]),
                    "shown": shown.mode,
                },
            )


def leave_one_out(experiment: Experiment) -> list[Word]:
    """The baseline: every word, ranked by what deleting it alone does."""
    before = experiment.without()
    return sorted(experiment.words, key=lambda word: -drop(before, experiment.without([word])))


def _right_with_subgraph(experiment: Experiment, gold: Polarity) -> dict[str, bool]:
    table = experiment.model.entities
    if table is None:
        return {}
    vectors = [experiment.entity] * 2 if experiment.row is None else table.explained(experiment.row)
    return {
        way: POLARITIES[experiment.without(entity=z).polarity] == gold
        for way, z in zip(("subgraph_alone", "subgraph_removed"), vectors, strict=True)
    }


def _after(
    model: Model, text: str, span: tuple[int, int], words: Sequence[Word | Span]
) -> Polarity | None:
    for word in sorted(words, key=lambda word: -word.start):
        text = text[: word.start] + text[word.end :]
    shift = sum(word.end - word.start for word in words if word.start < span[0])
    request = Request(text, [(span[0] - shift, span[1] - shift)])
    [analysis] = Pipeline(model, None, 1, screen=False).analyses([request])
    return analysis.opinions[0].polarity if analysis.opinions else None


def _parts(mode: Mode) -> set[ScoredItem]:
    return {(part, None) for part in ("text", "graph") if mode in (part, Mode.BOTH)}


def _percent(flags: Sequence[bool]) -> float:
    return round(100 * fmean(flags), 2) if flags else 0.0
