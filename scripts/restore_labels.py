"""Give the labels of real sentences their text back, as files that `aspectra train` reads.

    python scripts/restore_labels.py REVIEWS OUTPUT

The reviews state no licence, so labels/sentences has only a hash of each, and offsets. REVIEWS is
a folder of .jsonl.gz files whose records have a `text`.
"""

import argparse
import gzip
import hashlib
import json
import sys
from pathlib import Path

LABELS = Path(__file__).resolve().parent.parent / "labels/sentences"


def records_in(file: Path) -> list[dict]:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def reviews_by_hash(folder: Path) -> dict[str, str]:
    texts = [record["text"] for file in folder.glob("*.jsonl.gz") for record in records_in(file)]
    return {hashlib.sha256(text.encode()).hexdigest()[:12]: text for text in texts}


def layers_of(record: dict, review: str) -> dict[str, dict]:
    """The terms and the categories follow two conventions, so each is a corpus of its own."""
    text = review[record["start"] : record["end"]]
    terms = [
        {"aspect": {"text": text[start:end], "start": start, "end": end}, "polarity": polarity}
        for start, end, polarity in record["terms"]
    ]
    categories = [{"category": name, "polarity": mood} for name, mood in record["categories"]]
    return {
        layer: {"text": text, "layers": [layer], "opinions": opinions}
        for layer, opinions in (("terms", terms), ("categories", categories))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reviews", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    reviews = reviews_by_hash(options.reviews)
    options.output.mkdir(parents=True, exist_ok=True)
    for file in sorted(LABELS.glob("*.jsonl.gz")):
        records, domain = records_in(file), file.name.removesuffix(".jsonl.gz")
        if missing := sum(record["review"] not in reviews for record in records):
            sys.exit(f"{options.reviews} lacks the reviews of {missing:,} lines of {file.name}.")
        restored = [layers_of(record, reviews[record["review"]]) for record in records]
        for layer in ("terms", "categories"):
            lines = "".join(json.dumps(each[layer]) + "\n" for each in restored)
            (options.output / f"{domain}-{layer}.jsonl").write_text(lines, "utf-8")


if __name__ == "__main__":
    main()
