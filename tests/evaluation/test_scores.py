from collections import Counter

import pytest

from aspectra import AspectraError, evaluate
from aspectra.corpora.benchmarks import load_corpus
from aspectra.corpora.read import read_labelled
from aspectra.evaluation.protocols import given_terms, gold_category_items
from aspectra.evaluation.scores import calibration_error, score_classes, score_sets

from helpers import TINY_MODEL, Notes, write


def test_a_wrong_polarity_is_a_miss_and_a_false_alarm():
    score = score_sets(
        [
            ({("food", "+"), ("service", "-")}, {("food", "+"), ("service", "+")}),
            ({("food", "-")}, {("food", "-"), ("price", "-")}),
        ]
    )
    assert (score.precision, score.recall, score.f1) == (50.0, 66.67, 57.14)
    assert {name: label.f1 for name, label in score.labels.items()} == {
        "food": 100.0,
        "price": 0.0,
        "service": 0.0,
    }
    assert score.f1_interval == (50.0, 66.67)


def test_accuracy_and_macro_f1_by_hand():
    score = score_classes([[("a", "a"), ("a", "b")], [("b", "b")], [("c", None)]])
    assert score.accuracy == 50.0
    assert score.macro_f1 == pytest.approx(100 * (2 / 3 + 2 / 3 + 0) / 3, abs=0.01)


def test_the_interval_matches_the_binomial_one():
    low, high = score_classes([[("a", "a")]] * 320 + [[("a", "b")]] * 80).accuracy_interval
    assert (low, high) == pytest.approx((80 - 3.92, 80 + 3.92), abs=0.6)


def test_calibration_error_by_hand():
    outcomes = [(0.9, True), (0.9, False), (0.2, False), (0.2, False)]
    assert calibration_error(outcomes) == pytest.approx(0.5 * 0.4 + 0.5 * 0.2)


@pytest.mark.parametrize(
    ("name", "sentences", "no_opinion", "kept", "pairs", "categories"),
    [
        ("2015-restaurants:train", 1315, 195, 1102, (1058, 344, 49), 13),
        ("2015-restaurants:test", 685, 103, 572, (400, 319, 42), 12),
        ("2016-restaurants:train", 2000, 292, 1680, (1460, 661, 95), 12),
        ("2016-restaurants:test", 676, 89, 580, (506, 187, 42), 12),
        ("2015-laptops:train", 1739, 340, 1397, (1101, 763, 106), 80),
        ("2015-laptops:test", 761, 117, 644, (540, 328, 79), 58),
        ("2016-laptops:train", 2500, 461, 2037, (1634, 1081, 188), 80),
        ("2016-laptops:test", 808, 235, 572, (479, 272, 46), 67),
    ],
)
def test_the_protocol_gives_the_papers_counts(
    benchmarks, name, sentences, no_opinion, kept, pairs, categories
):
    examples = load_corpus(f"semeval-{name}", split="test").examples
    gold = [items for example in examples if (items := gold_category_items(example))]
    polarities = Counter(polarity for items in gold for _, polarity in items)
    assert len(examples) == sentences
    assert sum(not example.opinions for example in examples) == no_opinion
    assert len(gold) == kept
    assert (polarities["positive"], polarities["negative"], polarities["neutral"]) == pairs
    assert len({category for items in gold for category, _ in items}) == categories


def test_the_protocol_gives_the_authors_file_line_for_line(real_data):
    ours = map(gold_category_items, load_corpus("semeval-2016-laptops", split="test").examples)
    theirs = read_labelled(real_data / "labelled/hier-gcn-tsv/laptop_2016_test.tsv")
    assert list(filter(None, ours)) == list(map(gold_category_items, theirs))


@pytest.mark.parametrize(
    ("name", "count"),
    [("semeval-2014-laptops", 638), ("semeval-2014-restaurants", 1120), ("twitter", 692)],
)
def test_given_term_counts(benchmarks, name, count):
    assert sum(len(given_terms(e)) for e in load_corpus(name, split="test").examples) == count


def test_evaluate_scores_only_what_the_labels_cover(tmp_path):
    labels = "the pizza was great.\tfood#1\nthe staff was bad.\tservice#1\nthe soup was bad.\n"
    result = evaluate(write(tmp_path / "l.tsv", labels), model=TINY_MODEL)
    assert result.given_terms is None
    assert result.terms is None
    assert (result.categories.f1, result.categories_all_sentences.f1) == (50.0, 40.0)


def test_categories_outside_the_scheme_are_misses_and_are_reported(tmp_path):
    notes = Notes()
    labels = write(tmp_path / "l.tsv", "the pizza was great.\tfood#1\tview#1\n")
    result = evaluate(labels, model=TINY_MODEL, categories="custom", monitor=notes)
    assert result.categories.recall == 50.0
    assert "50%" in notes.warnings[0]


def test_a_misspelt_benchmark_gets_a_suggestion():
    with pytest.raises(AspectraError, match="Did you mean 'semeval-2014-laptops'"):
        evaluate("semeval-2014-laptop", model=TINY_MODEL)
