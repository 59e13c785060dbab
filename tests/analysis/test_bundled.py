"""The shipped weights, as int8 and through the public calls.

Each floor is a little under the score in docs/scores.md, since processors round differently.
"""

import pytest

from aspectra import Analyzer, evaluate
from aspectra.model.folder import BUNDLED

from helpers import json_lines


def test_size():
    assert sum(file.stat().st_size for file in BUNDLED.glob("*.*")) <= 45_000_000


@pytest.mark.parametrize(
    ("domain", "accuracy", "f1"), [("laptops", 81.5, 68), ("restaurants", 87.5, 77.5)]
)
def test_term_scores(benchmarks, domain, accuracy, f1):
    result = evaluate(f"semeval-2014-{domain}", categories=domain)
    assert result.given_terms.accuracy >= accuracy
    assert result.terms_with_polarity.f1 >= f1
    assert max(result.calibration_error[kind] for kind in ("named", "term")) < 0.07


@pytest.mark.parametrize(("domain", "f1"), [("laptops", 55.5), ("restaurants", 76.5)])
def test_category_scores(benchmarks, domain, f1):
    result = evaluate(f"semeval-2016-{domain}")
    assert result.scheme == domain
    assert result.categories.f1 >= f1
    assert result.opinion_free_left_alone.percent >= 65


@pytest.mark.parametrize("scheme", ["general", "restaurants", "laptops", "hotels", "phones"])
def test_hard_texts(analyzer, real_data, scheme):
    analyzer = analyzer.with_categories(scheme)
    for case in json_lines(real_data / "hard-texts.jsonl"):
        opinions = analyzer.analyze(case["text"]).opinions
        found = {(o.aspect.start, o.aspect.end, o.polarity) for o in opinions if o.aspect}
        expected = {(e["start"], e["end"], e["polarity"]) for e in case["expect"]}
        assert expected <= found, case["kind"]
        assert not analyzer.classify(case["text"], case.get("absent", [])).opinions


def test_each_expression_belongs_to_its_own_opinion(analyzer):
    opinions = analyzer.analyze("Soggy fries, friendly staff").opinions
    pairs = [(o.aspect.text, o.expression.text, o.polarity) for o in opinions]
    assert pairs == [("fries", "Soggy", "negative"), ("staff", "friendly", "positive")]


def test_a_line_under_cons_is_not_praise(analyzer):
    text = "Pros:\n- screen\nCons:\n- battery life\n- the speakers"
    opinions = analyzer.with_categories("laptops").analyze(text).opinions
    assert {(o.aspect.text, o.polarity) for o in opinions} == {
        ("screen", "positive"),
        ("battery life", "negative"),
        ("speakers", "negative"),
    }


def test_own_categories_and_none_for_what_is_not_mentioned():
    text = "Arrived two weeks late. The jeans are far too tight. I bought them in May."
    opinions = Analyzer.load(categories="delivery,fit,price,parking").analyze(text).opinions
    assert [(o.category, o.polarity) for o in opinions] == [
        ("delivery", "negative"),
        ("fit", "negative"),
    ]


def test_feedback_scores(real_data):
    result = evaluate("feedback")
    assert result.feedback.opinions.f1 >= 77.5
    assert result.feedback.complaints.recall >= 75
    assert result.feedback.complaints.precision >= 75
    assert result.feedback.requests.f1 >= 78
    assert result.feedback.topics.f1 >= 46
    assert result.calibration_error["opinion"] < 0.05


@pytest.mark.parametrize(
    ("domain", "accuracy", "terms", "categories"),
    [("laptops", 80, 66.5, 55.5), ("restaurants", 86.5, 76.5, 75.5)],
)
def test_the_fast_models_scores(benchmarks, domain, accuracy, terms, categories):
    result = evaluate(f"semeval-2014-{domain}", model="fast", categories=domain)
    assert result.given_terms.accuracy >= accuracy
    assert result.terms_with_polarity.f1 >= terms
    assert evaluate(f"semeval-2016-{domain}", model="fast").categories.f1 >= categories


def test_the_fast_models_feedback_scores(real_data):
    result = evaluate("feedback", model="fast")
    assert result.feedback.opinions.f1 >= 76.5
    assert result.feedback.topics.f1 >= 47
    assert result.calibration_error["opinion"] < 0.05


def test_one_thing_can_be_praised_and_blamed(analyzer):
    text = "The pizza was delicious but overpriced"
    opinions = analyzer.with_categories("restaurants").analyze(text).opinions
    assert [(o.category, o.polarity) for o in opinions] == [
        ("FOOD#QUALITY", "positive"),
        ("FOOD#PRICES", "negative"),
    ]


@pytest.mark.parametrize(
    ("text", "is_request"),
    [("My parcel never arrived", False), ("Friendlier drivers please", True)],
)
def test_a_fault_and_a_wish_are_both_complaints(analyzer, text, is_request):
    [opinion] = analyzer.with_categories("shops").analyze(text).opinions
    assert (opinion.category, opinion.polarity) == ("delivery", "negative")
    assert opinion.request == is_request


@pytest.mark.parametrize(
    ("categories", "text"),
    [("AI,price,login", "Hate this app"), ("general", "not diverse, especially leadership")],
)
def test_what_no_category_covers_gets_none(analyzer, categories, text):
    opinions = analyzer.with_categories(categories).analyze(text).opinions
    assert {(o.category, o.polarity) for o in opinions} == {(None, "negative")}


def test_examples_alone_can_say_what_a_coded_category_is():
    examples = {
        "Q1": ["The parcel came late.", "Delivery was quick.", "The courier lost my box."],
        "Q2": ["Far too expensive.", "The price is fair.", "Good value for money."],
    }
    book = {"format": 1, "categories": {name: {"examples": own} for name, own in examples.items()}}
    found = Analyzer.load(categories=book).analyze_many(["Shipping was slow.", "It is overpriced."])
    assert [[o.category for o in each.opinions] for each in found] == [["Q1"], ["Q2"]]
