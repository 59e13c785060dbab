"""Time a file's job beside its bare encoder, and the command on one text, on two threads.

python benchmarks/overhead.py REVIEWS [--models bundled fast] [--count 2000] [--rounds 3]
"""

import argparse
import json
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
from aspectra.model.folder import NAMED, load_model

THREADS = 2
JOB = f"""import sys, time, aspectra
run, started = aspectra.analyze_file, time.perf_counter()
run(*sys.argv[1:3], model=sys.argv[3], threads={THREADS})
print(time.perf_counter() - started)"""


def file_to_file(model: str, reviews: Path) -> float:
    """In a new process, with loading the model."""
    command = [sys.executable, "-c", JOB, reviews, reviews.with_name("out.jsonl"), model]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def one_text(model: str) -> float:
    """From the command's start to its exit."""
    arguments = ["analyze", "--model", model, "--text", "Great pizza, but we waited an hour."]
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "aspectra", *arguments], capture_output=True, check=True)
    return time.perf_counter() - started


def bare_encoder(name: str, texts: list[str]) -> float:
    """The seconds for passes that are tokenised already, in the fullest batches."""
    model = load_model(name)
    rows = [each[0].ids for text in texts for each in model.segmenter.excerpts(text)]
    places = batches([(None, ids) for ids in rows])
    arrays = [np.array([*{rows[place]: None for place in batch}]) for batch in places]
    started = time.perf_counter()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(lambda ids: len(model.runner.run("encoder", ids=ids)), arrays))
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reviews")
    parser.add_argument("--models", nargs="+", default=list(NAMED))
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    texts = list(dict.fromkeys(read_reviews([options.reviews], None)))[: options.count]
    with tempfile.TemporaryDirectory() as scratch:
        reviews = Path(scratch, "in.jsonl")
        reviews.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        for model in options.models:
            rounds = [
                (file_to_file(model, reviews), bare_encoder(model, texts))
                for _ in range(options.rounds)
            ]
            job, encoder = (round(median(each), 1) for each in zip(*rounds, strict=True))
            command = round(median(one_text(model) for _ in range(9)), 2)
            figures = {"reviews": len(texts), "job_s": job, "encoder_s": encoder}
            record("overhead", {"model": model}, figures | {"command_s": command})


if __name__ == "__main__":
    main()
