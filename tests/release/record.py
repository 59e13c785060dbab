"""Record a release. Run it with that release's source first on the path, and never again:

PYTHONPATH=RELEASE/src:tests python tests/release/record.py
"""

import json
import re
import subprocess
import sys

import aspectra

from release import surface, uses
from release.uses import STORED


def save(name, value):
    (STORED / name).write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


def record_surface():
    command = [sys.executable, "-m", "aspectra", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            address = re.search(r"http://\S+(?=/ )", process.stderr.readline())[0]
            (STORED / "surface.txt").write_text("\n".join(surface.facts(address)) + "\n", "utf-8")
        finally:
            process.terminate()


if __name__ == "__main__":
    record_surface()
    for name in uses.RESULTS:
        aspectra.analyze_file(STORED / "reviews.csv", STORED / name, categories="restaurants")
    save("opinions.json", {m.name: uses.opinions(m) for m in (uses.PLAIN, uses.EXPLAINED)})
    save("own-categories.json", {name: uses.own_categories(name) for name in uses.CATEGORY_FILES})
    save("evaluate.json", uses.scores("labels.csv"))
