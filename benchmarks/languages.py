"""How well texts in other languages are told from English ones, and what that costs.

    python benchmarks/languages.py FOREIGN ENGLISH...

FOREIGN is JSON Lines with `text` and `language`. ENGLISH are any files that `aspectra analyze`
reads. Times are processor seconds. Results go to benchmarks/results/languages.jsonl.
"""

import json
import sys
import time

from jobs import read_reviews
from runs import record

from aspectra import Analyzer
from aspectra.model.folder import load_model
from aspectra.tables.source import open_source

LONG_WORDS = 6
TIMED_TEXTS = 300


def main() -> None:
    check = load_model().language
    with open_source(sys.argv[1]) as source, source.text() as stream:
        foreign = list(map(json.loads, stream))
    english = list(read_reviews(sys.argv[2:], None))
    started = time.process_time()
    check.judge(foreign[0]["text"])
    figures = {"seconds_to_load": round(time.process_time() - started, 2)}

    long = [each["text"] for each in foreign if len(each["text"].split()) >= LONG_WORDS]
    short = [each["text"] for each in foreign if len(each["text"].split()) < LONG_WORDS]
    for name, texts in {"foreign": long, "short_foreign": short, "english": english}.items():
        figures[name] = len(texts)
        figures[f"{name}_marked"] = sum(check.judge(text).is_foreign for text in texts)

    timed, analyzer = english[:: max(len(english) // TIMED_TEXTS, 1)], Analyzer.load(threads=1)
    started = time.process_time()
    for text in timed:
        check.judge(text)
    judged = time.process_time()
    list(analyzer.analyze_many(timed))
    figures["percent_of_analysis"] = round(
        100 * (judged - started) / (time.process_time() - judged), 2
    )
    record("languages", {"model": "bundled"}, figures)


if __name__ == "__main__":
    main()
