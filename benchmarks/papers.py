"""Train and score the systems of the two papers, and write their tables into the docs.

    python benchmarks/papers.py run WORK --wordnet G --wikipedia G --laptop-reviews FILE
    python benchmarks/papers.py tables

Each run adds a line to benchmarks/results/papers.jsonl. One that has a line is not repeated, and a
stopped one resumes from WORK.
"""

import argparse
import hashlib
import json
import math
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, stdev
from typing import Any
from unittest.mock import patch

from grid import (
    ADAPTATION_REVIEWS,
    LAPTOPS,
    MORE_TESTS,
    PUBLISHED,
    TERM_SETS,
    TWITTER,
    VECTORS,
    Run,
    in_full,
    on_two_cores,
)
from runs import is_recorded, percent, record, recorded, right_terms
from spacy.vocab import Vocab
from tokenizers.pre_tokenizers import BertPreTokenizer

from aspectra import adapt, evaluate
from aspectra.cli.console import ConsoleMonitor
from aspectra.corpora.benchmarks import load_corpus
from aspectra.model.entity_table import Gate
from aspectra.training.fit.encoders import ADAPTATION_RECORD, is_adapted
from aspectra.training.fit.loop import precision_of
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.validation import overall_score, validate
from aspectra.training.recipe import load_recipe
from aspectra.training.run import run as train

DOCS = Path(__file__).parent.parent / "docs"


def encoder_for(run: Run, options: argparse.Namespace) -> str | None:
    """None if the command does not name what it is made from."""
    name = run.encoder.partition("/")[2]
    if run.encoder in VECTORS:
        model = next((folder for folder in options.spacy if folder.name.startswith(name)), None)
        return model and str(word_vectors(model, run.labels, options.work / f"{name}.txt"))
    if not run.encoder.endswith(", adapted"):
        return run.encoder
    reviews = options.laptop_reviews if run.labels == LAPTOPS else options.restaurant_reviews
    limit = None if options.full else ADAPTATION_REVIEWS
    folder = options.work / f"{name.replace(', ', '-')}-{run.labels}-{limit or 'full'}"
    if reviews and not (folder / ADAPTATION_RECORD).exists():
        plain = run.encoder.partition(",")[0]
        adapt(reviews, folder, encoder=plain, limit=limit, monitor=ConsoleMonitor())
    return reviews and str(folder)


def word_vectors(model: Path, labels: str, file: Path) -> Path:
    """The vectors of the corpus's words in lower case, as TNet's authors take them from GloVe."""
    vocabulary, splitter = Vocab().from_disk(model / "vocab"), BertPreTokenizer()
    texts = [e.text for s in ("train", "test") for e in load_corpus(labels, split=s).examples]
    words = {word for text in texts for word, _ in splitter.pre_tokenize_str(text.lower())}
    with file.open("w", encoding="utf-8") as stream:
        for word in filter(vocabulary.has_vector, sorted(words)):
            print(word, *vocabulary.get_vector(word), file=stream)
    return file


@contextmanager
def peeking(labels: str) -> Iterator[list[dict[str, float]]]:
    """Log each epoch's test accuracy beside its validation score. Training never sees it."""
    epochs, examples = [], load_corpus(labels, split="test").examples

    def validate_and_peek(setup: Setup, gate: Gate | None = None) -> Any:
        results = validate(setup, gate)
        if gate is None and labels in TERM_SETS:
            score, test = overall_score(results)[0], percent(right_terms(setup, examples))
            epochs.append({"validation": round(score, 2), "test": test})
        return results

    with patch("aspectra.training.fit.api.validate", validate_and_peek):
        yield epochs


def scores_of(folder: Path, labels: str) -> dict[str, Any]:
    result = evaluate(labels, model=folder)
    if terms := result.given_terms:
        found = {"score": terms.accuracy, "interval": terms.accuracy_interval}
        return found | {"macro_f1": terms.macro_f1, "links": result.to_dict()["errors_by_link"]}
    pairs = result.categories
    found = {"score": pairs.f1, "interval": pairs.f1_interval}
    return found | {"precision": pairs.precision, "recall": pairs.recall}


def carry_out(run: Run, options: argparse.Namespace) -> None:
    key = run.key()
    graph = options.wikipedia if run.labels == TWITTER else options.wordnet
    linked = run.recipe.startswith("ar-")
    if (linked and not graph) or not (encoder := encoder_for(run, options)):
        print(f"Skipped {run.system} on {run.labels}: name its graph, reviews or vectors.")
        return
    changes = {
        "encoder": encoder,
        "corpora": [{"labels": run.labels}],
        "data.exclude": [run.labels],
        "graph.folder": graph if linked else None,
        "training.seed": run.seed,
    }
    recipe = load_recipe(run.recipe, key["changes"] | changes)
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:8]
    folder, started = options.work / f"{run.recipe}-{run.labels}-{digest}", time.process_time()
    commit = subprocess.check_output(["git", "-C", DOCS, "rev-parse", "--short", "HEAD"], text=True)
    with peeking(run.labels) as epochs:
        train(recipe, folder, ConsoleMonitor(), keep_checkpoint=False)
    facts = {
        "commit": commit.strip(),
        "graph": Path(graph).name if linked else None,
        "epochs": recipe.training.epochs,
        "precision": precision_of(recipe.training),
        "seconds": round(time.process_time() - started),
    }
    if epochs:
        facts["by_epoch"] = epochs
    if is_adapted(encoder):
        facts["adaptation"] = json.loads(Path(encoder, ADAPTATION_RECORD).read_text())
    tests = [run.labels, *MORE_TESTS.get(run.labels, ())]
    record("papers", key, facts | {"scores": {test: scores_of(folder, test) for test in tests}})


def run_grid(options: argparse.Namespace) -> None:
    options.work.mkdir(parents=True, exist_ok=True)
    for run in in_full(options.full) if options.full else on_two_cores():
        done = is_recorded("papers", run.key())
        if not done and re.search(options.only, f"{run.system} {run.labels} {run.encoder}"):
            carry_out(run, options)
            write_tables(options)


def table(paper: str) -> str:
    """A row for each measured cell. Several seeds give their mean and standard deviation."""
    cells = defaultdict(list)
    for line in recorded("papers"):
        for test in line["scores"]:
            encoder = f"{line['encoder'].partition('/')[2]}, {line['epochs']}"
            cells[line["system"], test].append(((encoder, repr(line["changes"])), line))
    heads = ["Test set", "System", "Encoder, epochs", "Measured", "Published"]
    heads += ["Best epoch on the test set"] * (paper == "ar-bert")
    rows = [heads, ["---"] * len(heads)]
    for column, test in enumerate(PUBLISHED[paper]["columns"]):
        for system, figures in PUBLISHED[paper]["rows"].items():
            figure = figures[column] if column < len(figures) else math.nan
            published = "" if math.isnan(figure) else f"{figure:.2f}"
            for setting in dict(cells[system, test]):
                seeds = [line for own, line in cells[system, test] if own == setting]
                row = [test, system, setting[0], measured(seeds, test), published, peeked(seeds)]
                rows.append(row[: len(heads)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def measured(seeds: list[dict[str, Any]], test: str) -> str:
    values = [seed["scores"][test]["score"] for seed in seeds]
    low, high = seeds[0]["scores"][test]["interval"]
    spread = f"± {stdev(values):.1f}" if seeds[1:] else f"({low:.1f} to {high:.1f})"
    return f"{mean(values):.1f} {spread}"


def peeked(seeds: list[dict[str, Any]]) -> str:
    best = [max(each["test"] for each in seed["by_epoch"]) for seed in seeds if "by_epoch" in seed]
    return f"{mean(best):.1f}" if best else ""


def write_tables(_: argparse.Namespace) -> None:
    for paper in PUBLISHED:
        page = DOCS / f"{paper}.md"
        before, _, after = re.split("(?s)(<!-- grid -->.*<!-- end -->)", page.read_text("utf-8"))
        page.write_text(f"{before}<!-- grid -->\n{table(paper)}\n<!-- end -->{after}", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    commands.add_parser("tables").set_defaults(step=write_tables)
    command = commands.add_parser("run")
    command.set_defaults(step=run_grid)
    command.add_argument("work", type=Path)
    for name in ("wordnet", "wikipedia"):
        command.add_argument(f"--{name}", help="a graph folder")
    for name in ("laptop", "restaurant"):
        command.add_argument(f"--{name}-reviews", help="a file to adapt an encoder on")
    command.add_argument(
        "--spacy", type=Path, nargs="*", default=[], help="spaCy models' folders, for their vectors"
    )
    command.add_argument("--only", default="", help="a pattern for 'SYSTEM LABELS ENCODER'")
    command.add_argument(
        "--full", type=int, metavar="SEEDS", help="every cell with the papers' settings, for a GPU"
    )
    options = parser.parse_args()
    options.step(options)


if __name__ == "__main__":
    main()
