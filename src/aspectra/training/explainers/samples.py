"""The opinions that explainers learn from: the exported model's own, on training sentences."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from aspectra.analysis.decoding.opinions import make_decoder
from aspectra.analysis.explain.deletion import Experiment, experiment_on
from aspectra.analysis.explain.remembering import remembering
from aspectra.analysis.explain.search import WORDS, drop
from aspectra.analysis.heads import mark_spans, read
from aspectra.analysis.parallel import in_parallel
from aspectra.analysis.readings import Question
from aspectra.arrays import Floats
from aspectra.evaluation.concepts import concept_inputs
from aspectra.evaluation.protocols import given_terms
from aspectra.model.model import Model
from aspectra.monitor import Monitor
from aspectra.opinions import Polarity
from aspectra.text.passages import whole_words
from aspectra.training.fit.setup import Setup


@dataclass(frozen=True, eq=False)
class Case:
    """An opinion. Each of the t rows of `deleted` (t, n) cost it that row of `drops` (t,)."""

    experiment: Experiment
    inputs: dict[str, Floats]
    deleted: Floats
    drops: Floats


class _Text(NamedTuple):
    text: str
    terms: list[tuple[int, int]]
    scheme: str
    polarities: frozenset[Polarity]


def gather_cases(setup: Setup, model: Model, monitor: Monitor) -> list[Case]:
    settings, chance = setup.recipe.explain, random.Random(setup.recipe.training.seed)
    found: dict[str, _Text] = {}
    for split in setup.prepared.splits:
        for example in (each for each in split.training if each.opinions):
            known = found.get(example.text, _Text("", [], "", frozenset()))
            found[example.text] = _Text(
                example.text,
                known.terms or [span for span, _ in given_terms(example)],
                known.scheme or chance.choice([s.name for s in split.schemes] or [""]),
                known.polarities | {opinion.polarity for opinion in example.opinions},
            )
    pool = list(found.values())
    chosen = _contrasts(pool, min(settings.texts, len(pool)) // 3, chance)
    chosen += chance.sample(pool, min(settings.texts - len(chosen), len(pool)))

    def cases(text: _Text) -> list[Case]:
        return list(_cases(model, text, settings.deletions))

    by_text = in_parallel(cases, chosen, torch.get_num_threads(), "Deleting words", monitor)
    return [case for each in by_text for case in each]


def _contrasts(pool: Sequence[_Text], count: int, chance: random.Random) -> list[_Text]:
    """Praise and a complaint in one sentence.

    Most real sentences have one mood, from which a ranker would learn that any strong word counts.
    """
    short = sorted(pool, key=lambda each: len(each.text))[: len(pool) // 3]
    sides = [
        [each for each in short if each.polarities == {polarity}]
        for polarity in (Polarity.POSITIVE, Polarity.NEGATIVE)
    ]
    joined = []
    for _ in range(count if all(sides) else 0):
        first, second = map(chance.choice, chance.sample(sides, 2))
        kept = max([len(first.text.rstrip(" .!?")), *(end for _, end in first.terms)])
        start = first.text[:kept] + chance.choice([", ", "; "])
        terms = [*first.terms, *((a + len(start), b + len(start)) for a, b in second.terms)]
        joined.append(first._replace(text=start + second.text, terms=terms))
    return joined


def _cases(model: Model, text: _Text, deletions: int) -> Iterator[Case]:
    spans, scheme = text.terms if model.has("polarity") else [], model.schemes.get(text.scheme)
    chance, decode = random.Random(text.text), make_decoder(model, scheme)
    for passage in model.segmenter.passages(text.text, unbroken=spans):
        quick = remembering(model)
        named = [s for s in spans if s[0] in passage.owned and passage.words_in(*s)]
        claims = decode(read(quick, scheme, [Question(passage, named)])[0])
        if scheme:
            found = decode(read(quick, scheme, [Question(passage)])[0])
            # An opinion that is found goes with its expression, which a named one outlives.
            both = model.finds_expressions or not named
            claims += [claim for claim in found if both or not claim.term]
        words = whole_words(passage.words)
        # The sets are dealt out of shuffled decks, so that every word is deleted as often.
        size = min(WORDS, max(1, len(words) // 3))
        deck = [word for _ in range(deletions) for word in chance.sample(words, len(words))]
        hands = {frozenset(deck[i * size : (i + 1) * size]): None for i in range(deletions)}
        for claim in claims:
            experiment = experiment_on(quick, scheme, passage, claim)
            sets = [kept for hand in hands if (kept := hand.intersection(experiment.words))]
            before = experiment.without()
            drops = np.array([drop(before, experiment.without(s)) for s in sets], dtype=np.float32)
            tokens = ([t for word in s for t in range(word.first, word.stop)] for s in sets)
            inputs = concept_inputs(experiment) | {"kinds": experiment.kind}
            deleted = mark_spans(tokens, experiment.states)
            yield Case(replace(experiment, model=model), inputs, deleted, drops)


def stack(cases: Sequence[Case], *names: str) -> list[Tensor]:
    """The named inputs as one batch, padded with zeros. "mask" marks the real tokens."""

    def of(case: Case, name: str) -> Tensor:
        if name == "mask":
            return torch.ones(case.inputs["states"].shape[1], dtype=torch.bool)
        return torch.from_numpy(case.inputs[name][0])

    return [pad_sequence([of(case, name) for case in cases], batch_first=True) for name in names]


def batches(cases: Sequence[Case], steps: int, size: int) -> Iterator[list[Case]]:
    """Random batches of about one length. They follow torch's seed."""
    ordered = sorted(cases, key=lambda case: case.inputs["states"].shape[1])
    reach = max(4 * size, len(ordered) // 8)
    # A place past either end is reflected back.
    mirrored = [*ordered, *ordered[::-1]]
    for _ in range(steps):
        places = torch.randint(len(ordered), (1,)) + torch.randint(-reach, reach, (size,)) // 2
        yield [mirrored[place % len(mirrored)] for place in places.tolist()]
