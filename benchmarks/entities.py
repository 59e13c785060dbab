"""Measure what the gate catches, and what entities cost the single-pass model.

    python benchmarks/entities.py gate GRAPH WORK
    python benchmarks/entities.py cost GRAPH WORK
    python benchmarks/entities.py tables

GRAPH is a WordNet graph folder. Models are kept in WORK, so a stopped run carries on. Results go
to benchmarks/results/entities.jsonl, from which `tables` prints those in docs/ar-bert.md.
"""

import argparse
import random
from pathlib import Path
from statistics import mean, stdev
from typing import Any
from unittest.mock import patch

from runs import percent, record, recorded, trained

from aspectra import Analyzer, Opinion
from aspectra.corpora.benchmarks import load_corpus
from aspectra.evaluation.protocols import given_terms
from aspectra.graph.linking.offline import Lexicon
from aspectra.graph.linking.phrases import forms, phrases
from aspectra.training.data.splits import split_corpora
from aspectra.training.recipe import Recipe

LAPTOPS, RESTAURANTS = "semeval-2014-laptops", "semeval-2014-restaurants"
SEEDS = range(3)
# A fifth of the linked terms have only one sense, so this swaps a tenth of all links.
SWAPPED_SHARE = 0.125
TEST_DRAWS = range(3)


def answers(model: Path, examples: list[Any]) -> list[tuple[Opinion, bool]]:
    """The model's opinion about each given term, and whether it is right."""
    analyzer, found = Analyzer.load(model, threads=1), []
    for example in examples:
        for span, gold in given_terms(example):
            [opinion] = analyzer.classify(example.text, [span]).opinions
            found.append((opinion, opinion.polarity == gold))
    return found


class Swapper:
    """Stands in for the linker's choice, and swaps a share of its links for another sense."""

    def __init__(self, draw: int) -> None:
        self.draw, self.log, self._choose = draw, [], Lexicon.choose

    def choose(self, lexicon: Lexicon, senses: Any, term: Any, sentence: Any) -> int | None:
        row = self._choose(lexicon, senses, term, sentence)
        keys = (k for group in phrases(term) for p in group for ks in forms(p.key) for k in ks)
        listed = next((rows for k in keys if row in (rows := lexicon.senses.get(k, ()))), ())
        others = [other for other in listed if other != row]
        # The draw depends on the mention alone, so every stage sees the same links.
        chance = random.Random(ascii((self.draw, term, sentence)))
        swapped = bool(others) and chance.random() < SWAPPED_SHARE
        self.log.append((row is not None, swapped))
        return chance.choice(others) if swapped else row

    def __enter__(self) -> "Swapper":
        self._patch = patch.object(Lexicon, "choose", lambda *given: self.choose(*given))
        self._patch.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._patch.stop()


def gate(graph: str, work: Path, methods: list[str]) -> None:
    for method in methods or ("senses", "triplets"):
        for labels in (LAPTOPS, RESTAURANTS) if method == "senses" else [LAPTOPS]:
            with Swapper(0):
                changes = {"graph.folder": graph, "graph.gate": method}
                model = trained(work / f"gate-{labels}-{method}", "ar-bert-idd", labels, changes)
            wrong, right = [], []
            for draw in TEST_DRAWS:
                with Swapper(draw) as swapper:
                    found = answers(model, load_corpus(labels, split="test").examples)
                for (opinion, _), (linked, swapped) in zip(found, swapper.log, strict=True):
                    if linked:
                        (wrong if swapped else right).append(opinion.entity is None)
            figures = {"swapped": len(wrong), "caught": percent(wrong)}
            figures |= {"others": len(right), "rejected": percent(right)}
            record("entities", {"experiment": "gate", "labels": labels, "method": method}, figures)


def cost(graph: str, work: Path, variants: list[str]) -> None:
    """The single-pass model's validation accuracy on given terms, with the graph and without."""
    data = {"data.validation_share": 0.25, "data.keep_opinion_free": False}
    settings = {"corpora": [{"labels": RESTAURANTS}], "data": {"validation_share": 0.25}}
    [split], _ = split_corpora(Recipe.model_validate(settings))
    for seed in SEEDS:
        for name in variants or ("text", "graph"):
            changes = {"categories.enabled": False, "training.seed": seed}
            changes |= {"graph.folder": graph} if name == "graph" else {}
            model = trained(
                work / f"single-{name}-{seed}", "single-pass", RESTAURANTS, data | changes
            )
            right = [flag for _, flag in answers(model, split.validation)]
            key = {"experiment": "cost", "variant": name, "seed": seed}
            figures = {"accuracy": percent(right), "terms": len(right)}
            if name == "graph":
                with patch.object(Lexicon, "choose", lambda *given: None):
                    figures["unlinked"] = percent([x for _, x in answers(model, split.validation)])
            record("entities", key, figures)


def tables() -> None:
    lines = recorded("entities")

    def spread(values: list[float]) -> str:
        return f"{mean(values):.1f} ± {stdev(values):.1f}"

    for name in ("text", "graph"):
        runs = [x for x in lines if x["experiment"] == "cost" and x["variant"] == name]
        print("|", name, "|", spread([x["accuracy"] for x in runs]), "|")
    print(*(x for x in lines if x["experiment"] == "gate"), sep="\n")


def main() -> None:
    experiments = {"gate": gate, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("tables")
    for name in experiments:
        command = commands.add_parser(name)
        command.add_argument("graph")
        command.add_argument("work", type=Path)
        command.add_argument("variants", nargs="*")
    options = parser.parse_args()
    if options.command == "tables":
        tables()
    else:
        experiments[options.command](options.graph, options.work, options.variants)


if __name__ == "__main__":
    main()
