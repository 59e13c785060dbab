"""The size of a report on 50,000 reviews, and how long Chromium takes to open it.

    python benchmarks/report.py RESULTS.jsonl [COLUMN]

Fewer results than that are repeated. COLUMN is for --by. Results go to
benchmarks/results/report.jsonl. Run it on an idle machine.
"""

import json
import shutil
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from playwright.sync_api import sync_playwright
from runs import record

from aspectra import write_report

REVIEWS = 50_000
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def main() -> None:
    results = list(map(json.loads, Path(sys.argv[1]).read_text("utf-8").splitlines()))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        saved, opinions = Path(folder, "results.jsonl"), 0
        with saved.open("w") as file:
            for row, result in zip(range(1, REVIEWS + 1), cycle(results)):
                print(json.dumps(result | {"row": row}), file=file)
                opinions += len(result["opinions"])
        marks = [time.monotonic()]
        report = write_report(saved, Path(folder, "report.html"), by=next(iter(sys.argv[2:]), None))
        written = time.monotonic() - marks[0]

        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        marks = [time.monotonic()]
        for step in (lambda: page.goto(report.as_uri()), lambda: page.click(".lead button")):
            step()
            page.evaluate(PAINTED)
            marks.append(time.monotonic())
        figures = {
            "distinct_reviews": min(len(results), REVIEWS),
            "opinions": opinions,
            "quotes": len(json.loads(page.text_content("#quotes"))),
            "megabytes": round(report.stat().st_size / 1e6, 1),
            "seconds_to_write": round(written),
            "seconds_to_open": round(marks[1] - marks[0], 2),
            "seconds_to_first_quotes": round(marks[2] - marks[1], 2),
        }
    record("report", {"reviews": REVIEWS}, figures)


if __name__ == "__main__":
    main()
