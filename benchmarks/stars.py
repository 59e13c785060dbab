"""The share of a review's opinions that are negative, by its stars: a check that needs no labels.

    python benchmarks/stars.py REVIEWS...

Each file is JSON Lines with `text` and `rating`. Results go to benchmarks/results/stars.jsonl.
"""

import json
import random
import sys
from pathlib import Path

from runs import record

from aspectra import Analyzer
from aspectra.tables.source import open_source

FOR_EACH_RATING = 60


def main() -> None:
    analyzer = Analyzer.load()
    for file in sys.argv[1:]:
        with open_source(file) as source, source.text() as stream:
            reviews = list(map(json.loads, stream))
        random.Random(0).shuffle(reviews)
        shares = {}
        for stars in range(1, 6):
            texts = [each["text"] for each in reviews if each["rating"] == stars][:FOR_EACH_RATING]
            found = [o.polarity for each in analyzer.analyze_many(texts) for o in each.opinions]
            if found:
                shares[str(stars)] = round(100 * found.count("negative") / len(found), 1)
        record("stars", {"reviews": Path(file).name}, shares)


if __name__ == "__main__":
    main()
