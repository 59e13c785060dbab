"""Measure what a graph adds to a pair classifier, with five seeds and paired tests.

    python benchmarks/graph_worth.py run WORDNET FEEDBACK_GRAPH WORK [SETTING...]
    python benchmarks/graph_worth.py table

Every run adds a line to benchmarks/results/graph_worth.jsonl, and one that has a line is not
repeated. A line's `answers` has a 1 for each test term that the model got right, a 0 for each that
it got wrong, and a dash for each that is left out because training saw it.
"""

import argparse
import csv
import itertools
import random
from pathlib import Path
from typing import Any

import numpy as np
from runs import SMALL, is_recorded, percent, record, recorded, right_terms

from aspectra.cli.console import ConsoleMonitor
from aspectra.corpora.benchmarks import load_corpus
from aspectra.evaluation.protocols import given_terms
from aspectra.opinions import Example
from aspectra.training.data.splits import split_corpora
from aspectra.training.fit.api import fit
from aspectra.training.fit.checkpoint import Checkpoint
from aspectra.training.fit.loop import make_accelerator
from aspectra.training.fit.setup import set_up
from aspectra.training.recipe import Recipe, load_recipe

LAPTOPS = "semeval-2014-laptops"
# Each setting's corpus, and how many of its terms are trained on.
SETTINGS = {
    "laptops": (LAPTOPS, None),
    "laptops-300": (LAPTOPS, 300),
    "feedback-300": ("feedback", 300),
}
ARMS = ("none", "shuffled", "wordnet", "feedback")
SEEDS = range(5)
FEW_TERMS_EPOCHS = 8
DRAWS = 5000


def terms_of(examples: list[Example]) -> list[tuple[str, int, int, str]]:
    return [(e.text, *span, polarity) for e in examples for span, polarity in given_terms(e)]


def name_of(term: tuple[str, int, int, str]) -> str:
    text, start, end, _ = term
    return text[start:end].lower().removesuffix("s")


def drawn(labels: str, count: int, seed: int, file: Path) -> set[str]:
    """Write `count` training terms as a table of labels, and return their names."""
    recipe = Recipe.model_validate({"corpora": [{"labels": labels}], "data": {"exclude": [labels]}})
    [split], _ = split_corpora(recipe)
    terms = random.Random(seed).sample(terms_of(split.training), count)
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["text", "aspect_start", "aspect_end", "polarity", "aspect"])
        writer.writerows((*term, term[0][term[1] : term[2]]) for term in terms)
    return set(map(name_of, terms))


def answers(setting: str, arm: str, seed: int, options: argparse.Namespace) -> str:
    (labels, count), seen = SETTINGS[setting], set()
    changes: dict[str, Any] = {"corpora": [{"labels": labels}], "data.exclude": [labels]}
    if count:
        file = options.work / f"{setting}-{seed}.csv"
        seen = drawn(labels, count, seed, file)
        changes = {
            "corpora": [{"labels": str(file), "max_validation": 0}],
            "training.epochs": FEW_TERMS_EPOCHS,
            "training.choose_epoch": False,
        }
    if arm != "none":
        graph = options.wordnet if arm == "wordnet" else options.feedback_graph
        changes |= {"graph.folder": graph, "graph.shuffle": arm == "shuffled"}
    name = "bert-pair" if arm == "none" else "ar-bert"
    recipe = load_recipe(name, SMALL | changes | {"training.seed": seed})
    setup = set_up(recipe, ConsoleMonitor())
    checkpoint = Checkpoint.beside(options.work / f"{setting}-{arm}-{seed}", setup.fingerprint(1))
    fit(setup, make_accelerator(recipe.training), checkpoint, ConsoleMonitor())
    checkpoint.path.unlink()
    tests = load_corpus(labels, split="test").examples
    marks = zip(terms_of(tests), right_terms(setup, tests), strict=True)
    return "".join("-" if name_of(term) in seen else str(int(right)) for term, right in marks)


def run(options: argparse.Namespace) -> None:
    options.work.mkdir(parents=True, exist_ok=True)
    for setting, seed, arm in itertools.product(options.settings or SETTINGS, SEEDS, ARMS):
        key = {"setting": setting, "arm": arm, "seed": seed}
        if not is_recorded("graph_worth", key):
            marks = answers(setting, arm, seed, options)
            accuracy = percent(mark == "1" for mark in marks if mark != "-")
            record("graph_worth", key, {"accuracy": accuracy, "answers": marks})


def matrix(setting: str, arm: str) -> np.ndarray:
    """(seeds, terms), with NaN for a term that is left out."""
    lines = {
        x["seed"]: x for x in recorded("graph_worth") if (x["setting"], x["arm"]) == (setting, arm)
    }
    value = {"0": 0, "1": 100, "-": np.nan}
    return np.array([[value[mark] for mark in lines[seed]["answers"]] for seed in SEEDS])


def gain(ours: np.ndarray, theirs: np.ndarray) -> str:
    """A paired bootstrap that draws both the seeds and the terms again."""
    gaps, chance = ours - theirs, np.random.default_rng(0)
    means = [
        np.nanmean(gaps[np.ix_(*(chance.integers(size, size=size) for size in gaps.shape))])
        for _ in range(DRAWS)
    ]
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{np.nanmean(gaps):+.1f} ({low:+.1f} to {high:+.1f})"


def table(_: argparse.Namespace) -> None:
    for setting in SETTINGS:
        none, shuffled, wordnet, feedback = (matrix(setting, arm) for arm in ARMS)
        seeds = np.nanmean(none, axis=1)
        cells = [
            f"{np.isfinite(none).sum(axis=1).mean():,.0f}",
            f"{seeds.mean():.1f} ± {seeds.std(ddof=1):.1f}",
        ]
        cells += [gain(each, none) for each in (shuffled, wordnet, feedback)]
        print("|", " | ".join([setting, *cells, gain(feedback, shuffled)]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    commands.add_parser("table").set_defaults(step=table)
    command = commands.add_parser("run")
    command.set_defaults(step=run)
    command.add_argument("wordnet")
    command.add_argument("feedback_graph")
    command.add_argument("work", type=Path)
    command.add_argument("settings", nargs="*")
    options = parser.parse_args()
    options.step(options)


if __name__ == "__main__":
    main()
