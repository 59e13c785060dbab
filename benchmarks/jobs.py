"""Measure a job's speed and peak memory at two sizes, and the cost of one long review.

    python benchmarks/jobs.py REVIEWS... [--sizes 5000 50000] [--formats csv:jsonl xlsx:xlsx]

REVIEWS are any files that `aspectra analyze` reads. Run it on an idle machine, on Linux or macOS.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import xlsxwriter

from aspectra import Analyzer
from aspectra.tables.columns.text import choose_text_column
from aspectra.tables.open import open_table
from aspectra.tables.profile import profile_table
from aspectra.tables.source import open_source
from aspectra.tables.texts import texts_of

LONG_REVIEWS = {
    "sentences": "The soup was hot and table {} had a rude waiter. ",
    "no punctuation": "the soup was hot and table {} had a rude waiter ",
    "no spaces": "the,soup,was,hot.and,table,{},had,a,rude,waiter!",
    "neither": "thesoupwashotandtable{}hadarudewaiter",
}
# Linux counts the memory of the process that starts a child towards the child's peak, so a small
# one stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def read_reviews(files: Sequence[str], characters: int | None) -> Iterator[str]:
    for file in files:
        with open_source(file) as source:
            table = open_table(source)
            column, _ = choose_text_column(profile_table(table))
            yield from (each.text[:characters] for each in texts_of(table, [column], None, None))


def write_input(path: Path, reviews: Iterator[str]) -> None:
    rows = [("id", "review"), *((f"{i:07}", review) for i, review in enumerate(reviews))]
    if path.suffix == ".xlsx":
        options = {"strings_to_formulas": False, "strings_to_urls": False}
        with xlsxwriter.Workbook(path, options) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    elif path.suffix == ".json":
        path.write_text(json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]]))
    else:
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            csv.writer(file).writerows(rows)


def measure_job(source: Path, output: Path, model: str) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    job = [sys.executable, "-m", "aspectra", "analyze", source, "-o", output, "--model", model]
    started = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", LAUNCHER, *job])
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, int(peak) * unit / 1e6


def measure_long_reviews(model: str) -> None:
    analyzer = Analyzer.load(model)
    analyzer.analyze("A first call warms the model up.")
    print("| One review | 10,000 characters | 100,000 characters |\n|---|---|---|")
    for shape, piece in LONG_REVIEWS.items():
        text = "".join(map(piece.format, range(5000)))
        seconds = []
        for length in (10_000, 100_000):
            started = time.perf_counter()
            analyzer.analyze(text[:length])
            seconds.append(time.perf_counter() - started)
        print(f"| {shape} | {seconds[0]:.3f} s | {seconds[1]:.3f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reviews", nargs="*", help="without any, only long reviews are measured")
    parser.add_argument("--sizes", nargs="+", type=int, default=[5000, 50_000])
    parser.add_argument("--formats", nargs="+", default=["csv:jsonl"], help="INPUT:OUTPUT")
    parser.add_argument("--characters", type=int, help="cut each review to this length")
    parser.add_argument("--model", default="bundled")
    options = parser.parse_args()
    if not options.reviews:
        measure_long_reviews(options.model)
        return

    reviews = list(read_reviews(options.reviews, options.characters))
    random.Random(0).shuffle(reviews)
    print("| Job | Reviews | Reviews a second | Peak memory |\n|---|---|---|---|")
    for pair in options.formats:
        reading, writing = pair.split(":")
        for size in options.sizes:
            with tempfile.TemporaryDirectory() as folder:
                source, output = Path(folder, f"in.{reading}"), Path(folder, f"out.{writing}")
                write_input(source, islice(cycle(reviews), size))
                seconds, peak = measure_job(source, output, options.model)
            row = f"| {reading} to {writing} | {size:,} | {size / seconds:.0f} | {peak:.0f} MB |"
            print(row, flush=True)
    print(f"\n{os.cpu_count()} cores, model {options.model}")


if __name__ == "__main__":
    main()
