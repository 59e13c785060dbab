"""Have the teacher label sentences of unlabelled reviews, for a small model to learn from.

    python scripts/label_reviews.py TEACHER REVIEWS OUTPUT [PART ...]

REVIEWS is a folder with the files named in PARTS, each of JSON Lines with a `text` and a `rating`.
"""

import argparse
import gzip
import json
import random
import re
from pathlib import Path
from typing import NamedTuple

from aspectra import Analyzer
from aspectra.text.sentences import split_sentences
from aspectra.text.words import sentence_key


class Part(NamedTuple):
    files: tuple[str, ...]
    sentences: int
    scheme: str | None = None  # without one, only the terms are kept
    about: str = ""  # a pattern that a review's record must hold


PARTS = {
    "laptops": Part(("electronics",), 22_000, "laptops", "laptop|(mac|note|net|chrome)book"),
    "restaurants": Part(("restaurants",), 14_000, "restaurants"),
    "others": Part(("general", "hotels"), 4_000),
}
LENGTHS = range(15, 200)
# Most reviews are praise, and people act on complaints.
CONTENT_SHARE = 0.45


def choose_sentences(folder: Path, part: Part) -> list[str]:
    chance, found = random.Random(0), {}
    for name in part.files:
        with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            reviews = [json.loads(line) for line in lines if re.search(part.about, line, re.I)]
        for review in reviews:
            if (review["rating"] or 0) <= 3 or chance.random() < CONTENT_SHARE:
                text = review["text"]
                sentences = (text[start:end] for start, end in split_sentences(text))
                found |= {sentence_key(s): s for s in sentences if len(s) in LENGTHS}
    return chance.sample(list(found.values()), min(part.sentences, len(found)))


def label(teacher: Path, sentences: list[str], scheme: str | None, output: Path) -> None:
    analyzer = Analyzer.load(teacher, categories=scheme or "restaurants")
    layers = ["terms", "categories"] if scheme else ["terms"]
    partial = output.with_suffix(".partial")
    with partial.open("w", encoding="utf-8") as file:
        for analysis in analyzer.analyze_many(sentences):
            opinions = [
                {
                    "aspect": o.aspect and {"start": o.aspect.start, "end": o.aspect.end},
                    "category": scheme and o.category,
                    "polarity": o.polarity,
                }
                for o in analysis.opinions
                if o.aspect or scheme
            ]
            record = {"text": analysis.text, "layers": layers, "opinions": opinions}
            print(json.dumps(record), file=file)
    partial.replace(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("teacher", "reviews", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    for name in options.parts:
        sentences = choose_sentences(options.reviews, PARTS[name])
        label(options.teacher, sentences, PARTS[name].scheme, options.output / f"{name}.jsonl")
        print(f"{name}: {len(sentences):,} sentences", flush=True)


if __name__ == "__main__":
    main()
