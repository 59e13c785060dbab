"""Run the main job from an installed Aspectra, in an environment that has no extras."""

import csv
import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import aspectra

command = str(Path(sys.executable).with_name("aspectra"))
reviews = sys.argv[1]
package = Path(aspectra.__file__).parent

assert "site-packages" in package.parts
assert (package / "py.typed").is_file()
assert importlib.util.find_spec("torch") is None

for output in ("out.jsonl", "out.xlsx"):
    subprocess.run([command, "analyze", reviews, "-o", output], check=True)
results = [json.loads(line) for line in Path("out.jsonl").read_text("utf-8").splitlines()]
with open(reviews, encoding="utf-8", newline="") as file:
    assert [result["text"] for result in results] == [row["review"] for row in csv.DictReader(file)]
found = {(o["category"], o["polarity"]) for result in results for o in result["opinions"]}
assert {("FOOD#QUALITY", "positive"), ("SERVICE#GENERAL", "negative")} <= found

subprocess.run([command, "analyze", reviews, "--model", "fast", "-o", "fast.jsonl"], check=True)
first = json.loads(Path("fast.jsonl").read_text("utf-8").splitlines()[0])
assert first["source"]["model"].startswith("fast@")

subprocess.run([command, "report", "out.jsonl", "-o", "out.html", "--by", "branch"], check=True)
assert "What to fix first" in Path("out.html").read_text("utf-8")

for arguments, extra in (
    (["serve"], "serve"),
    (["train", reviews, "-o", "model"], "train"),
    (["analyze", reviews, "-o", "out.parquet"], "parquet"),
    (["graph", "build", reviews, "-o", "graph"], "graph"),
):
    refused = subprocess.run([command, *arguments], capture_output=True, text=True)
    assert refused.returncode == 2, refused.stderr
    assert f"[{extra}]" in refused.stderr, refused.stderr

print("The installed package analyses reviews without torch.")
