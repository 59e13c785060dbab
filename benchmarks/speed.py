"""Time Aspectra beside SetFit, PyABSA and two bare encoders, on two threads.

    python benchmarks/speed.py WORK REVIEWS [--systems aspectra yardstick ...]

REVIEWS is a file of restaurant reviews. Each package gets its own environment in WORK. The peers
need spaCy's English model, which micromamba fetches. Run it on an idle machine, on Linux.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from contenders import SYSTEMS, THREADS
from jobs import read_reviews
from runs import record

from aspectra.corpora.benchmarks import load_corpus
from aspectra.text.sentences import split_sentences

ROOT = Path(__file__).resolve().parent.parent
BENCHMARK = "semeval-2014-restaurants"
PEERS = {"setfit": ["setfit[absa]==1.2.0"], "pyabsa": ["pyabsa==2.4.2", "update-checker<1"]}
# The peers are so slow that they get only every nth text, in fewer rounds.
STRIDES = {"setfit": 4, "pyabsa": 8}
# The others get a review's sentences, since they would cut a long text short.
TAKE_REVIEWS = ("aspectra", "fast", "laptop-scheme", "file-to-file")
ONE_REVIEW = "Great pizza and fair prices. But we waited an hour, and the waiter never said sorry."


class Contender(NamedTuple):
    name: str
    environment: Path
    folder: Path

    def launch(self, *arguments: Path) -> subprocess.Popen[str]:
        script = Path(__file__).resolve().with_name("contenders.py")
        command = [self.environment / "bin/python", script, self.name, self.folder, *arguments]
        variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        variables["OMP_NUM_THREADS"] = str(THREADS)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with self.folder.with_suffix(".log").open("a") as log:
            return subprocess.Popen(
                command, **pipes, stderr=log, text=True, env=variables, cwd=self.folder
            )

    def ask(self, process: subprocess.Popen[str], texts: list[str]) -> tuple[float, int]:
        """The seconds that the texts take, and the terms found."""
        if self.name not in TAKE_REVIEWS:
            texts = [text[start:end] for text in texts for start, end in split_sentences(text)]
        print(json.dumps(texts), file=process.stdin, flush=True)
        answer = process.stdout.readline()
        return json.loads(answer) if answer else self.fail()

    def fail(self) -> tuple[float, int]:
        sys.exit(f"{self.name} failed. See {self.folder.with_suffix('.log')}.")

    def megabytes(self) -> dict[str, int]:
        files = {*(self.environment / "lib").rglob("*"), *self.folder.rglob("*")}
        tools = {"pip", "setuptools", "pkg_resources"}  # every environment starts with them
        sizes = {f: f.lstat().st_size / 1e6 for f in files if tools.isdisjoint(f.parts)}
        bytecode = sum(size for file, size in sizes.items() if file.suffix == ".pyc")
        return {"installed_mb": round(sum(sizes.values())), "bytecode_mb": round(bytecode)}


def install(work: Path, name: str) -> Path:
    environment = work / name
    pip = [environment / "bin/pip", "install", "--quiet", "-c", ROOT / "constraints-dev.txt"]
    if not environment.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([*pip, *PEERS.get(name, [ROOT])], check=True)
    if name in PEERS:
        english = work / "english"
        if not english.exists():
            fetch = ["micromamba", "create", "-qy", "-p", english, "-c", "conda-forge", "--no-deps"]
            subprocess.run([*fetch, "spacy-model-en_core_web_sm"], check=True)
        packages = next(environment.glob("lib/python*/site-packages"))
        for part in [*english.glob("en_core_web_sm*"), *english.glob("*/en_core_web_sm*")]:
            shutil.copytree(part, packages / part.name, dirs_exist_ok=True)
    return environment


def prepare(work: Path, names: list[str]) -> list[Contender]:
    labels = work / "labels.json"
    labelled = [
        (e.text, [(o.aspect.start, o.aspect.end, o.polarity) for o in e.opinions if o.aspect])
        for e in load_corpus(BENCHMARK, split="train").examples[::15]
    ]
    labels.write_text(json.dumps(labelled))
    homes = {name: name if name in PEERS else "aspectra" for name in names}
    environments = {home: install(work, home) for home in set(homes.values())}
    contenders = [Contender(n, environments[homes[n]], work / "files" / n) for n in names]
    for each in contenders:
        if not any(each.folder.glob("*")):
            each.folder.mkdir(parents=True, exist_ok=True)
            process = each.launch(labels)
            process.communicate()
            if process.returncode:
                each.fail()
    return contenders


def cold_start(contender: Contender) -> tuple[float, subprocess.Popen[str]]:
    """From starting Python to the first answer. The first start only fills the caches."""
    seconds, starts = [], 2 if contender.name in PEERS else 6
    for count in range(1, starts + 1):
        started, process = time.perf_counter(), contender.launch()
        contender.ask(process, [ONE_REVIEW])
        seconds.append(time.perf_counter() - started)
        if count < starts:
            process.communicate()
    return median(seconds[1:]), process


def peak_megabytes(process: subprocess.Popen[str]) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return round(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6)


def has_vnni() -> bool:
    """These instructions speed up int8 and not float32, so they change every ratio."""
    return "vnni" in Path("/proc/cpuinfo").read_text()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("reviews")
    parser.add_argument("--systems", nargs="+", choices=list(SYSTEMS), default=list(SYSTEMS))
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    contenders = prepare(options.work.resolve(), options.systems)
    test = load_corpus(BENCHMARK, split="test").examples
    sentences = list(dict.fromkeys(example.text for example in test))
    reviews = list(dict.fromkeys(read_reviews([options.reviews], None)))[::40][:200]

    started = {each: cold_start(each) for each in contenders}
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    # The systems take turns, so that a slow minute on the machine does not fall on one of them.
    for turn in range(options.rounds):
        for each, (_, process) in started.items():
            if turn and each.name in PEERS:
                continue
            stride, own = STRIDES.get(each.name, 1), figures[each.name]
            seconds, terms = each.ask(process, some := sentences[::stride])
            own["sentences_a_second"].append(len(some) / seconds)
            own["terms_in_a_sentence"].append(terms / len(some))
            # A few reviews would not be of the usual length, so they count by their characters.
            seconds, _ = each.ask(process, some := reviews[:: stride**2])
            share = sum(map(len, some)) / sum(map(len, reviews))
            own["reviews_a_second"].append(share * len(reviews) / seconds)
            own["latency_ms"] += [1000 * each.ask(process, [ONE_REVIEW])[0] for _ in range(3)]
    for each, (seconds, process) in started.items():
        line = {key: round(median(values), 2) for key, values in figures[each.name].items()}
        line |= {"cold_start_s": round(seconds, 2), "peak_mb": peak_megabytes(process)}
        record("speed", {"system": each.name, "vnni": has_vnni()}, line | each.megabytes())
        process.communicate()


if __name__ == "__main__":
    main()
