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
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from grid import (
    ADAPTATION_REVIEWS,
    BERT,
    LAPTOPS,
    MORE_TESTS,
    PUBLISHED,
    TWITTER,
    Run,
    in_full,
    on_two_cores,
)
from runs import record, recorded

from aspectra import adapt, evaluate
from aspectra.cli.console import ConsoleMonitor
from aspectra.training.fit.encoders import ADAPTATION_RECORD
from aspectra.training.fit.loop import precision_of
from aspectra.training.recipe import load_recipe
from aspectra.training.run import run as train

DOCS = Path(__file__).parent.parent / "docs"


def encoder_for(run: Run, options: argparse.Namespace) -> str | None:
    if run.encoder not in ADAPTATION_REVIEWS:
        return run.encoder
    reviews = options.laptop_reviews if run.labels == LAPTOPS else options.restaurant_reviews
    limit = None if options.full else ADAPTATION_REVIEWS[run.encoder]
    folder = options.work / f"adapted-{run.labels}-{limit or 'full'}"
    if reviews and not (folder / ADAPTATION_RECORD).exists():
        adapt(reviews, folder, encoder=BERT, limit=limit, monitor=ConsoleMonitor())
    return reviews and str(folder)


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
        print(f"Skipped {run.system} on {run.labels}: its graph or its reviews were not named.")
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
    folder, started = options.work / f"{run.recipe}-{run.labels}-{digest}", time.monotonic()
    commit = subprocess.check_output(["git", "-C", DOCS, "rev-parse", "--short", "HEAD"], text=True)
    train(recipe, folder, ConsoleMonitor(), keep_checkpoint=False)
    facts = {
        "commit": commit.strip(),
        "graph": Path(graph).name if linked else None,
        "epochs": recipe.training.epochs,
        "precision": precision_of(recipe.training),
        "seconds": round(time.monotonic() - started),
    }
    if run.encoder in ADAPTATION_REVIEWS:
        facts["adaptation"] = json.loads(Path(encoder, ADAPTATION_RECORD).read_text())
    tests = [run.labels, *MORE_TESTS.get(run.labels, ())]
    record("papers", key, facts | {"scores": {test: scores_of(folder, test) for test in tests}})


def run_grid(options: argparse.Namespace) -> None:
    options.work.mkdir(parents=True, exist_ok=True)
    for run in in_full(options.full) if options.full else on_two_cores():
        done = any(run.key().items() <= line.items() for line in recorded("papers"))
        if not done and re.search(options.only, f"{run.system} {run.labels} {run.encoder}"):
            carry_out(run, options)
            write_tables(options)


def table(paper: str) -> str:
    """A row for each measured cell. Several seeds give their mean and standard deviation."""
    cells = defaultdict(list)
    for line in recorded("papers"):
        for test, scores in line["scores"].items():
            encoder = f"{line['encoder']}, {line['epochs']}"
            cells[line["system"], test].append((encoder, repr(line["changes"]), scores))
    rows = ["| Test set | System | Encoder, epochs | Measured | Published |", "|---" * 5 + "|"]
    for column, test in enumerate(PUBLISHED[paper]["columns"]):
        for system, figures in PUBLISHED[paper]["rows"].items():
            figure = figures[column] if column < len(figures) else math.nan
            published = "" if math.isnan(figure) else f"{figure:.2f}"
            for setting in dict.fromkeys(cell[:2] for cell in cells[system, test]):
                seeds = [cell[2] for cell in cells[system, test] if cell[:2] == setting]
                values = [seed["score"] for seed in seeds]
                low, high = seeds[0]["interval"]
                spread = f"± {stdev(values):.1f}" if seeds[1:] else f"({low:.1f} to {high:.1f})"
                encoder, measured = setting[0].partition("/")[2], f"{mean(values):.1f} {spread}"
                rows.append(f"| {test} | {system} | {encoder} | {measured} | {published} |")
    return "\n".join(rows)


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
        command.add_argument(f"--{name}-reviews", help="a file to adapt BERT on")
    command.add_argument("--only", default="", help="a pattern for 'SYSTEM LABELS ENCODER'")
    command.add_argument(
        "--full", type=int, metavar="SEEDS", help="every cell with the papers' settings, for a GPU"
    )
    options = parser.parse_args()
    options.step(options)


if __name__ == "__main__":
    main()
