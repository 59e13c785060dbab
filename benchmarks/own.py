"""Your own categories, with no labels and with a few, on a domain that the model never saw.

    python benchmarks/own.py categories
    python benchmarks/own.py labels WORK 25 100 200 400

The domain is OATS's course reviews, and its categories are the entities of their labels. Results go
to benchmarks/results/own.jsonl. Run `labels` on an idle machine, since it is timed.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from runs import record

from aspectra import Analyzer, evaluate
from aspectra.corpora.benchmarks import load_corpus
from aspectra.evaluation.evaluation import Evaluation
from aspectra.text.words import sentence_key

COURSES = "oats-courses"
DESCRIBED = {
    "course": "the course as a whole",
    "faculty": "the teacher, instructor or professor",
    "material": "the content, readings and material",
    "presentation": "the lectures, videos and slides",
    "assignments": "assignments, quizzes and exercises",
}
FOREIGN = ("parking", "delivery", "battery", "breakfast")


def labelled_part(work: Path) -> Path:
    """Four in five of the test sentences have no labels, though they hold opinions. Scored too,
    each right answer on them would count as a confident mistake."""
    path = work / "courses.jsonl"
    examples = [e for e in load_corpus(COURSES, split="test").examples if e.opinions]
    records = ({"text": e.text, "opinions": [o.to_dict() for o in e.opinions]} for e in examples)
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def figures(result: Evaluation) -> dict[str, object]:
    return {
        "f1": result.categories.f1,
        "interval": result.categories.f1_interval,
        "calibration_error": result.calibration_error.get("opinion"),
        "by_category": {name: score.f1 for name, score in result.categories.labels.items()},
    }


def categories(model: str | None) -> None:
    for way, given in {"names": list(DESCRIBED), "descriptions": DESCRIBED}.items():
        with tempfile.TemporaryDirectory() as work:
            result = evaluate(labelled_part(Path(work)), model=model, categories=given)
        record("own", {"experiment": "categories", "given": way}, figures(result))
    texts = [example.text for example in load_corpus(COURSES, split="test").examples]
    analyses = Analyzer.load(model, categories=[*DESCRIBED, *FOREIGN]).analyze_many(texts)
    found = [{opinion.category for opinion in analysis.opinions} for analysis in analyses]
    shares = {name: round(100 * sum(name in f for f in found) / len(found), 2) for name in FOREIGN}
    record("own", {"experiment": "foreign"}, shares | {"sentences": len(found)})


def write_spreadsheet(path: Path, count: int) -> None:
    """What a person would type: a row for each category of each sentence."""
    tests = {sentence_key(e.text) for e in load_corpus(COURSES, split="test").examples}
    pool = load_corpus(COURSES, split="train").examples
    pool = [example for example in pool if sentence_key(example.text) not in tests]
    random.Random(0).shuffle(pool)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "category", "polarity"])
        for example in pool[:count]:
            pairs = {(o.category.partition("#")[0].lower(), o.polarity) for o in example.opinions}
            rows = sorted(pair for pair in pairs if pair[0] in DESCRIBED) or [("", "")]
            writer.writerows((example.text, *row) for row in rows)


def labels(model: str | None, work: Path, counts: list[int]) -> None:
    work.mkdir(parents=True, exist_ok=True)
    for count in counts:
        sheet, folder = work / f"labels-{count}.csv", work / f"model-{count}"
        write_spreadsheet(sheet, count)
        command = [sys.executable, "-m", "aspectra", "train", sheet, "-o", folder]
        started = time.monotonic()
        subprocess.run([*command, *(["--encoder", model] if model else [])], check=True)
        seconds = round(time.monotonic() - started)
        result = evaluate(labelled_part(work), model=folder, categories="custom")
        key = {"experiment": "labels", "sentences": count}
        record("own", key, figures(result) | {"seconds": seconds})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="a model folder; the default is the bundled one")
    commands = parser.add_subparsers(required=True)
    commands.add_parser("categories").set_defaults(step=categories)
    command = commands.add_parser("labels")
    command.add_argument("work", type=Path)
    command.add_argument("counts", type=int, nargs="+")
    command.set_defaults(step=labels)
    options = vars(parser.parse_args())
    options.pop("step")(**options)


if __name__ == "__main__":
    main()
