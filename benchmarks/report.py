"""A report on 50,000 reviews: the time to write it, its size, and how long Chromium takes.

    python benchmarks/report.py RESULTS.jsonl [--by COLUMN] [--before SRC]

Fewer results than that are repeated. SRC is the `src` folder of another checkout, whose report is
timed too. Writing is timed in CPU seconds. Results go to benchmarks/results/report.jsonl.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from playwright.sync_api import sync_playwright
from runs import record

REVIEWS = 50_000
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
WRITE = """
import sys, time
from aspectra import write_report
started = time.process_time()
write_report(sys.argv[1], sys.argv[2], by=sys.argv[3] or None)
print(time.process_time() - started)
"""


def seconds_to_write(saved: Path, report: Path, by: str, source: str | None = None) -> float:
    environment = os.environ | ({"PYTHONPATH": source} if source else {})
    command = [sys.executable, "-c", WRITE, saved, report, by]
    return round(float(subprocess.check_output(command, env=environment)), 1)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("results", type=Path)
    parser.add_argument("--by", default="")
    parser.add_argument("--before")
    given = parser.parse_args()
    results = list(map(json.loads, given.results.read_text("utf-8").split("\n")[:-1]))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        saved, report, opinions = Path(folder, "results.jsonl"), Path(folder, "report.html"), 0
        with saved.open("w") as file:
            for row, result in zip(range(1, REVIEWS + 1), cycle(results)):
                print(json.dumps(result | {"row": row}), file=file)
                opinions += len(result["opinions"])
        before = given.before and seconds_to_write(saved, report, given.by, given.before)
        written = seconds_to_write(saved, report, given.by)

        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        marks = [time.monotonic()]
        for step in (lambda: page.goto(report.as_uri()), lambda: page.click(".lead button")):
            step()
            page.evaluate(PAINTED)
            marks.append(time.monotonic())
        figures = {
            "distinct_reviews": min(len(results), REVIEWS),
            "opinions": opinions,
            "quotes": sum(len(each[-1]) for each in json.loads(page.text_content("#quotes"))),
            "megabytes": round(report.stat().st_size / 1e6, 1),
            "cpu_seconds_to_write": written,
            "cpu_seconds_before": before,
            "seconds_to_open": round(marks[1] - marks[0], 2),
            "seconds_to_first_quotes": round(marks[2] - marks[1], 2),
        }
    record("report", {"reviews": REVIEWS}, figures)


if __name__ == "__main__":
    main()
