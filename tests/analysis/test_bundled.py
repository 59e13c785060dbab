"""The shipped weights, as int8 and through the public calls."""

import pytest

from aspectra import Analyzer, evaluate
from aspectra.analysis.folder import BUNDLED

from helpers import json_lines


def test_size():
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) <= 45_000_000


@pytest.mark.parametrize(
    ("domain", "accuracy", "f1"), [("laptops", 79.5, 65), ("restaurants", 86.5, 75)]
)
def test_term_scores(benchmarks, domain, accuracy, f1):
    result = evaluate(f"semeval-2014-{domain}", categories=domain)
    assert result.given_terms.accuracy >= accuracy
    assert result.terms_with_polarity.f1 >= f1


@pytest.mark.parametrize(("domain", "f1"), [("laptops", 51), ("restaurants", 71)])
def test_category_scores(benchmarks, domain, f1):
    result = evaluate(f"semeval-2016-{domain}")
    assert result.scheme == domain
    assert result.categories.f1 >= f1


@pytest.mark.parametrize("scheme", ["general", "restaurants", "laptops"])
def test_hard_texts(real_data, scheme):
    analyzer = Analyzer.load(categories=scheme)
    for case in json_lines(real_data / "hard-texts.jsonl"):
        opinions = analyzer.analyze(case["text"]).opinions
        found = {(o.aspect.start, o.aspect.end, o.polarity) for o in opinions if o.aspect}
        assert {(e["start"], e["end"], e["polarity"]) for e in case["expect"]} <= found, case[
            "kind"
        ]
        assert not analyzer.classify(case["text"], case.get("absent", [])).opinions
