"""Measure the explanations and the entity table of the bundled model, and a pair model's.

    python benchmarks/explanations.py faithfulness
    python benchmarks/explanations.py table
    python benchmarks/explanations.py speed
    python benchmarks/explanations.py pairs GRAPH WORK

GRAPH is a WordNet graph folder. Results go to benchmarks/results/explanations.jsonl. Run `speed`
on an idle machine.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
from entities import LAPTOPS, RESTAURANTS, answers
from runs import percent, record, trained

from aspectra import evaluate
from aspectra.analysis.decoding.opinions import make_decoder
from aspectra.analysis.explain.deletion import Experiment, experiment_on
from aspectra.analysis.explain.remembering import remembering
from aspectra.analysis.heads import read
from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.analysis.readings import Question
from aspectra.cli.console import ConsoleMonitor
from aspectra.corpora.benchmarks import load_corpus
from aspectra.evaluation.concepts import read_concepts
from aspectra.evaluation.faithfulness import leave_one_out
from aspectra.model.folder import BUNDLED, load_model
from aspectra.model.model import Model


def measure(model: Path, labels: str) -> None:
    found = evaluate(labels, model=model, explain=True, monitor=ConsoleMonitor())
    key = {"experiment": "faithfulness", "model": model.name, "labels": labels}
    record("explanations", key, asdict(found.explanations))


def faithfulness() -> None:
    for labels in (LAPTOPS, RESTAURANTS):
        measure(BUNDLED, labels)


def pairs(graph: str, work: Path) -> None:
    changes = {"graph.folder": graph, "explain.enabled": True}
    measure(trained(work / "explained-pairs", "ar-bert", LAPTOPS, changes), LAPTOPS)


def table() -> None:
    folder = BUNDLED
    figures = {
        "entities": len(load_model(folder).entities.lexicon.ids),
        "table_mb": round((folder / "entities.npz").stat().st_size / 1e6, 1),
        "folder_mb": round(sum(file.stat().st_size for file in folder.glob("*.*")) / 1e6, 1),
    }
    for labels in (LAPTOPS, RESTAURANTS):
        found = answers(folder, load_corpus(labels, split="test").examples)
        figures[f"linked {labels}"] = percent([o.entity is not None for o, _ in found])
    record("explanations", {"experiment": "table"}, figures)


def with_baseline(
    model: Model, scheme: str, rank: Callable[[Experiment], object], text: str
) -> None:
    """Analyse a text, and rank the words for each of its terms."""
    model, chosen = remembering(model), model.schemes[scheme]
    for passage in model.segmenter.passages(text):
        for claim in make_decoder(model, chosen)(read(model, chosen, [Question(passage)])[0]):
            if claim.term:
                rank(experiment_on(model, chosen, passage, claim))


class NoEntities:
    """A table that does no work, for a polarity head that needs its vectors all the same."""

    gate = None

    def link(self, *place: object) -> None:
        return None

    def vectors_of(self, rows: list[None]) -> np.ndarray:
        return np.zeros((len(rows), 100), dtype=np.float32)


def analyse(pipeline: Pipeline, text: str) -> None:
    list(pipeline.analyses([Request(text)]))


def speed() -> None:
    """One thread, on every fourth test sentence. The ways take turns, so drift hits them alike."""
    model = load_model()
    for labels, scheme in [(LAPTOPS, "laptops"), (RESTAURANTS, "restaurants")]:
        plain = Pipeline(model, model.schemes[scheme], 1)
        ways = {
            "plain": partial(analyse, plain),
            "no entities": partial(
                analyse, replace(plain, model=replace(model, entities=NoEntities()))
            ),
            "explained": partial(analyse, replace(plain, explain=True)),
            "concepts": partial(with_baseline, model, scheme, read_concepts),
            "leave one out": partial(with_baseline, model, scheme, leave_one_out),
        }
        # The language identifier is loaded for the first doubtful text, whichever way meets it.
        analyse(plain, "Das Essen war leider kalt.")
        seconds, order = dict.fromkeys(ways, 0.0), list(ways)
        for example in load_corpus(labels, split="test").examples[::4]:
            order = [*order[1:], order[0]]
            for way in order:
                started = time.perf_counter()
                ways[way](example.text)
                seconds[way] += time.perf_counter() - started
        figures = {way: round(total, 2) for way, total in seconds.items()}
        record("explanations", {"experiment": "speed", "labels": labels}, figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    for step in (faithfulness, table, speed, pairs):
        command = commands.add_parser(step.__name__)
        command.set_defaults(step=step)
        if step is pairs:
            command.add_argument("graph")
            command.add_argument("work", type=Path)
    options = vars(parser.parse_args())
    options.pop("step")(**options)


if __name__ == "__main__":
    main()
