"""Compare this code with a release's, on the same model and reviews, in one run on two threads.

    python benchmarks/against_release.py RELEASE REVIEWS [--model FOLDER] [--count 1000]

RELEASE is a checkout of it, whose own bundled model is used unless --model names one for this code.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
from jobs import read_reviews
from runs import record

from aspectra.analysis.scheduling import batches
from aspectra.model.folder import load_model

THREADS = 2
JOB = """import sys, time, aspectra
run, started = aspectra.analyze_file, time.perf_counter()
run(*sys.argv[1:3], model=sys.argv[3], categories="restaurants", threads=2)
print(time.perf_counter() - started)"""


def file_to_file(source: Path, reviews: Path, output: Path, model: Path) -> float:
    command = [sys.executable, "-c", JOB, reviews, output, model]
    variables = os.environ | {"PYTHONPATH": str(source)}
    return float(subprocess.run(command, env=variables, capture_output=True, check=True).stdout)


def bare_encoder(folder: Path, texts: list[str]) -> float:
    """The seconds for passes that are tokenised already, in the fullest batches."""
    model = load_model(folder)
    rows = [each[0].ids for text in texts for each in model.segmenter.excerpts(text)]
    places = batches([(None, ids) for ids in rows])
    arrays = [np.array([*{rows[place]: None for place in batch}]) for batch in places]
    started = time.perf_counter()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(lambda ids: len(model.runner.run("encoder", ids=ids)), arrays))
    return time.perf_counter() - started


def opinions(path: Path) -> list[list[dict[str, object]]]:
    lines = path.read_text("utf-8").splitlines()
    return [json.loads(line)["opinions"] for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", type=Path)
    parser.add_argument("reviews")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    theirs = options.release / "src/aspectra/bundled"
    ours, here = options.model or theirs, Path(__file__).resolve().parent.parent
    texts = list(dict.fromkeys(read_reviews([options.reviews], None)))[: options.count]
    with tempfile.TemporaryDirectory() as scratch:
        reviews, old, new = (Path(scratch, f"{name}.jsonl") for name in ("in", "old", "new"))
        reviews.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        rounds = [
            (
                file_to_file(options.release / "src", reviews, old, theirs),
                file_to_file(here / "src", reviews, new, ours),
                bare_encoder(ours, texts),
            )
            for _ in range(options.rounds)
        ]
        same = sum(
            len(a) == len(b) and all(x.items() <= y.items() for x, y in zip(a, b, strict=True))
            for a, b in zip(opinions(old), opinions(new), strict=True)
        )
    seconds = (round(median(each), 1) for each in zip(*rounds, strict=True))
    figures = dict(zip(("release_s", "now_s", "encoder_s"), seconds, strict=True))
    model = "bundled" if options.model else "released"
    record("against_release", {"model": model}, figures | {"reviews": len(texts), "same": same})


if __name__ == "__main__":
    main()
