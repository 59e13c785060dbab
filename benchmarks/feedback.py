"""Print a model's scores on feedback: by scheme, on own categories, and on the hard kinds of text.

python benchmarks/feedback.py [MODEL] [--split dev|test] [--limit N]

It needs the folders `feedback` and `failing-inputs` beside ASPECTRA_DATA. All but FABSA is
model-labelled, so those scores measure agreement with the model that labelled it.
"""

import argparse
import json
import os
import random
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from aspectra import Analyzer, Opinion, evaluate
from aspectra.corpora.benchmarks import load_corpus
from aspectra.evaluation.evaluation import Evaluation
from aspectra.model.schemes import Categories
from aspectra.opinions import Example

COLUMNS = "Reviews|F1|Complaints found|Complaints right|Requests|Topics|Calibration error"
# A row's title, its examples, and its categories unless the examples name their scheme.
Row = tuple[str, list[Example], Categories]


def rows(data: Path, split: str, limit: int | None) -> Iterator[Row]:
    def examples(name: str) -> list[Example]:
        whole = load_corpus(name, split=split).examples
        return random.Random(0).sample(whole, min(limit, len(whole))) if limit else whole

    pooled = examples("feedback")
    yield "Seven schemes, pooled", pooled, None
    for scheme in sorted({str(example.scheme) for example in pooled}):
        yield f"`{scheme}`", [example for example in pooled if example.scheme == scheme], None
    schemes = tomllib.loads((data / "feedback/schemes.toml").read_text("utf-8"))
    for domain in ("courses", "games"):
        unseen = examples(f"feedback-{domain}")
        described = {name: entry["description"] for name, entry in schemes[domain].items()}
        yield f"Own categories, described: {domain}", unseen, described
        yield f"Own categories, by name: {domain}", unseen, list(described)
    fabsa = load_corpus("fabsa", split=split).examples
    names = sorted({str(o.category) for example in fabsa for o in example.opinions})
    yield "Own categories, by name: FABSA", examples("fabsa"), names


def score(model: str | None, examples: Sequence[Example], categories: Categories) -> Evaluation:
    records = [
        {
            "text": example.text,
            "scheme": example.scheme,
            "layers": sorted(example.layers),
            "opinions": [opinion.to_dict() for opinion in example.opinions],
        }
        for example in examples
    ]
    with tempfile.TemporaryDirectory() as folder:
        labels = Path(folder, "labels.jsonl")
        labels.write_text("\n".join(map(json.dumps, records)))
        return evaluate(labels, model=model, categories=categories)


def cells(result: Evaluation) -> list[str]:
    def shown(part: str, figure: str) -> str:
        found = getattr(result.feedback, part, None)
        return f"{getattr(found, figure):.1f}" if found else ""

    gap = result.calibration_error.get("opinion")
    return [
        f"{result.examples:,}",
        shown("opinions", "f1"),
        shown("complaints", "recall"),
        shown("complaints", "precision"),
        shown("requests", "f1"),
        shown("topics", "f1"),
        "" if gap is None else f"{gap:.3f}",
    ]


def is_given(wanted: dict[str, Any], opinions: Sequence[Opinion]) -> bool:
    """With no aspect, any opinion of that polarity will do; else either may contain the other."""
    alike = [opinion for opinion in opinions if opinion.polarity == wanted["polarity"]]
    if wanted["aspect"] is None:
        return bool(alike)
    name = wanted["aspect"].lower()
    aspects = [opinion.aspect.text.lower() for opinion in alike if opinion.aspect]
    return any(name in aspect or aspect in name for aspect in aspects)


def hard_kinds(model: str | None, data: Path) -> dict[str, list[bool]]:
    """For each kind, whether each text gave all that it should and nothing that it should not."""
    lines = (data / "failing-inputs/texts.jsonl").read_text("utf-8").splitlines()
    analyzer = Analyzer.load(model)
    passed = defaultdict(list)
    for case in map(json.loads, lines):
        opinions = analyzer.analyze(case["text"]).opinions
        passed[case["kind"]].append(
            all(is_given(each, opinions) for each in case["expect"])
            and not any(is_given(each, opinions) for each in case["forbid"])
        )
    return {"All": [each for kind in passed.values() for each in kind], **passed}


def print_row(*row: str) -> None:
    print("|", " | ".join(row), "|", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--limit", type=int, help="take this many reviews of each corpus")
    options = parser.parse_args()
    if not (labelled := os.environ.get("ASPECTRA_DATA")):
        parser.error("set ASPECTRA_DATA")
    data = Path(os.path.abspath(labelled)).parent

    print_header("Test", *COLUMNS.split("|"))
    for title, examples, categories in rows(data, options.split, options.limit):
        print_row(title, *cells(score(options.model, examples, categories)))
    print()
    print_header("Kind of text", "Passed", "%")
    for kind, passed in hard_kinds(options.model, data).items():
        print_row(kind, f"{sum(passed)} of {len(passed)}", f"{100 * sum(passed) / len(passed):.0f}")


if __name__ == "__main__":
    main()
