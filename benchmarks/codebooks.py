"""Print how good discovered codebooks are, and what a codebook's examples gain.

python benchmarks/codebooks.py [MODEL] [--split dev|test] [--only f1|examples|planted|time|names]

It needs the folders `feedback` and `reviews` beside ASPECTRA_DATA. The feedback is model-labelled,
and no model is trained on its courses or games.
"""

import argparse
import gzip
import json
import os
import random
import tempfile
import time
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from aspectra import Analysis, Analyzer, analyze_file, discover
from aspectra.corpora.benchmarks import load_corpus
from aspectra.evaluation.feedback import match_opinions, quick_scores
from aspectra.opinions import Example
from aspectra.text.sentences import split_sentences
from aspectra.types import Discovery

DATA = Path(os.path.abspath(os.environ.get("ASPECTRA_DATA", "."))).parent
DOMAINS = ("courses", "games")
# Made-up subjects: the reviews to plant one in, and ten ways to name it.
PLANTED = {
    "dev": {
        "banks": "parking;car park;garage;parking lot;space for cars;parking bay;parking meter;"
        "multi-storey car park;visitor parking;place to park",
        "games": "translation;localisation;subtitling;German version;Spanish text;language support;"
        "dubbing;translated dialogue;French wording;choice of languages",
    },
    "test": {
        "shops": "wheelchair access;ramp;disabled entrance;step-free access;accessibility;"
        "wheelchair lift;disabled toilet;access for mobility scooters;"
        "help for disabled people;handrail",
        "workplaces": "canteen;cafeteria;staff restaurant;lunch menu;catering;office coffee;"
        "vending machine;hot food;snack bar;breakfast buffet",
    },
}
FRAMES = (
    "The {} is terrible.",
    "I was also disappointed by the {}.",
    "Their {} is really good.",
)


def labelled(domain: str, split: str) -> list[Example]:
    return list(load_corpus(f"feedback-{domain}", split=split).examples)


def unlabelled(domain: str, count: int) -> list[str]:
    with gzip.open(DATA / f"reviews/{domain}.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = sorted({json.loads(line)["text"] for line in lines})
    return random.Random(0).sample([text for text in texts if 0 < len(text) < 600], count)


def saved(texts: Sequence[str], folder: str) -> Path:
    path = Path(folder, "reviews.jsonl")
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def discovered(model: str | None, texts: Sequence[str]) -> tuple[Discovery, Analyzer]:
    with tempfile.TemporaryDirectory() as folder:
        found = discover(saved(texts, folder), model=model)
    return found, Analyzer.load(model, categories=found.codebook)


def f1(examples: Sequence[Example], analyses: Sequence[Analysis]) -> float:
    return quick_scores([(e, a.opinions) for e, a in zip(examples, analyses, strict=True)])["f1"]


def mapped_f1(examples: Sequence[Example], analyses: Sequence[Analysis]) -> float:
    """Each category stands for the labelled one with which it shares the most opinions."""
    shared = defaultdict(Counter)
    for example, analysis in zip(examples, analyses, strict=True):
        for gold, found in match_opinions(example.opinions, analysis.opinions):
            shared[found.category][gold.category] += 1
    names = {name: counts.most_common(1)[0][0] for name, counts in shared.items() if name}
    renamed = [
        replace(a, opinions=tuple(replace(o, category=names.get(o.category)) for o in a.opinions))
        for a in analyses
    ]
    return f1(examples, renamed)


def described(domain: str) -> dict[str, str]:
    schemes = tomllib.loads((DATA / "feedback/schemes.toml").read_text("utf-8"))
    return {name: entry["description"] for name, entry in schemes[domain].items()}


def with_examples(domain: str, source: Sequence[Example], count: int, seed: int) -> dict:
    """An example is the whole sentence around an opinion, whatever else that speaks of."""
    sentences = defaultdict(dict)
    for example in source:
        bounds = split_sentences(example.text)
        for opinion in example.opinions:
            start, end = next(each for each in bounds if opinion.expression.start < each[1])
            sentences[opinion.category][example.text[start:end]] = None
    draw = random.Random(seed).sample
    categories = {
        name: {
            "description": description,
            "examples": draw([*sentences[name]], min(count, len(sentences[name]))),
        }
        for name, description in described(domain).items()
    }
    return {"format": 1, "categories": categories}


def plant(domain: str, names: str, count: int) -> tuple[list[str], set[str]]:
    """1,000 reviews, and the `count` of them that end on the planted subject."""
    texts = unlabelled(domain, 1000)
    remarks = [frame.format(name) for name, frame in product(names.split(";"), FRAMES)]
    for place, remark in enumerate(
        remarks if count == 30 else [remarks[3 * n + n % 3] for n in range(count)]
    ):
        texts[place] += f"\n{remark}"
    return texts, set(texts[:count])


def own_heading(analyses: Sequence[Analysis], planted: set[str]) -> str:
    """The nearest heading. It counts with half of the planted reviews, if half of its own are."""
    holders = defaultdict(set)
    for analysis in analyses:
        for opinion in analysis.opinions:
            holders["category", opinion.category].add(analysis.text)
            holders["topic", opinion.topic].add(analysis.text)

    def merit(heading: tuple[str, str | None]) -> float:
        texts = holders[heading]
        return len(texts & planted) / max(len(texts), len(planted)) if heading[1] else 0

    kind, name = best = max(sorted(holders, key=str), key=merit)
    shared, verdict = len(holders[best] & planted), "found" if merit(best) >= 0.5 else "not found"
    return f"{verdict}; the {kind} '{name}' has {shared} planted of {len(holders[best])} reviews"


def report_f1(model: str | None, split: str) -> Iterator[str]:
    for domain in DOMAINS:
        examples = labelled(domain, split)
        texts = [example.text for example in examples]
        for source, reviews in (("those reviews", texts), ("1,000", unlabelled(domain, 1000))):
            found, analyzer = discovered(model, reviews)
            score = mapped_f1(examples, list(analyzer.analyze_many(texts)))
            yield f"{domain}, from {source}: F1 {score:.1f}, {len(found.categories)} categories"


def report_examples(model: str | None, split: str) -> Iterator[str]:
    analyzer = Analyzer.load(model)
    for domain in DOMAINS:
        source, examples = labelled(domain, "dev"), labelled(domain, split)
        if split == "dev":
            source, examples = source[::2], source[1::2]
        scores = []
        for count, seed in ((0, 0), (10, 0), (10, 1), (10, 2)):
            steered = analyzer.with_categories(with_examples(domain, source, count, seed))
            scores.append(f1(examples, list(steered.analyze_many(e.text for e in examples))))
        draws = ", ".join(f"{score:.1f}" for score in scores[1:])
        yield f"{domain}: F1 {scores[0]:.1f}; with three draws of 10 examples a category, {draws}"


def report_planted(model: str | None, split: str) -> Iterator[str]:
    for (domain, names), count in product(PLANTED[split].items(), (30, 10)):
        texts, planted = plant(domain, names, count)
        heading = own_heading(list(discovered(model, texts)[1].analyze_many(texts)), planted)
        yield f"{names.partition(';')[0]} in {count / 1000:.0%} of {domain}: {heading}"


def report_time(model: str | None, split: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        path, seconds = saved(unlabelled("games", 2000), folder), []
        for call, output in ((analyze_file, "out.jsonl"), (discover, "out.toml")):
            started = time.process_time()
            call(path, Path(folder, output), model=model, threads=1)
            seconds.append(time.process_time() - started)
    yield f"CPU seconds on 2,000 reviews: analyze {seconds[0]:.1f}, discover {seconds[1]:.1f}"


def report_names(model: str | None, split: str) -> Iterator[str]:
    """For a reader to judge: each category's name, and 20 of its opinions."""
    for domain in DOMAINS:
        texts = [example.text for example in labelled(domain, split)]
        found, analyzer = discovered(model, texts)
        opinions = [o for analysis in analyzer.analyze_many(texts) for o in analysis.opinions]
        for category in found.categories:
            own = [o for o in opinions if o.category == category.name]
            yield f"{domain}: {category.name} ({category.description})"
            for opinion in random.Random(0).sample(own, min(20, len(own))):
                words = " / ".join(s.text for s in (opinion.aspect, opinion.expression) if s)
                yield f"    [{words}] {opinion.sentence.text[:120]!r}"


def main() -> None:
    reports = {
        "f1": report_f1,
        "examples": report_examples,
        "planted": report_planted,
        "time": report_time,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--only", choices=[*reports, "names"])
    options = parser.parse_args()
    chosen = (
        [(reports | {"names": report_names})[options.only]] if options.only else reports.values()
    )
    for report in chosen:
        for line in report(options.model, options.split):
            print(line, flush=True)


if __name__ == "__main__":
    main()
