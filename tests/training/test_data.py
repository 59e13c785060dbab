import json
import math
import random
import shutil
import subprocess
import sys

import pytest

from aspectra import Monitor
from aspectra.analysis.decoding.terms import BEGIN, INSIDE, OUTSIDE
from aspectra.corpora.benchmarks import load_corpus
from aspectra.text.words import sentence_key
from aspectra.training.data.batches import category_targets
from aspectra.training.data.items import IGNORED
from aspectra.training.data.splits import split_corpora
from aspectra.training.export.calibration import fit_calibration
from aspectra.training.fit.setup import set_up
from aspectra.training.recipe import load_recipe

from helpers import ROOT, Notes, write


def corpus(path, *records):
    return str(write(path, "\n".join(map(json.dumps, records))))


def test_copies_of_a_sentence_share_a_side_and_test_sentences_go(tmp_path, tiny_recipe):
    label = [{"category": "food", "polarity": 1}]
    raw = corpus(tmp_path / "a", *({"text": f"It's {i}.", "opinions": label} for i in range(50)))
    loud = corpus(tmp_path / "b", *({"text": f"IT 'S {i}", "opinions": label} for i in range(50)))
    test = corpus(tmp_path / "t", {"text": "it's 7!", "opinions": label})
    changes = {"corpora": [{"labels": raw}, {"labels": loud}], "data.exclude": [test]}
    splits, _ = split_corpora(load_recipe(tiny_recipe, changes))
    training = {sentence_key(e.text) for split in splits for e in split.training}
    validation = {sentence_key(e.text) for split in splits for e in split.validation}
    assert (len(training), len(validation)) == (44, 5)
    assert "its7" not in training | validation
    assert [split.excluded for split in splits] == [1, 1]


def test_the_bundled_recipe_sees_no_reported_test_sentence(real_data, tmp_path, monkeypatch):
    names = [f"semeval-{year}-{d}" for year in (2014, 2016) for d in ("laptops", "restaurants")]
    names += ["mams-terms", "oats-hotels", "oats-groceries", "oats-courses", "phone-asqp"]
    names += ["fabsa", "feedback", "feedback-made-up", "feedback-courses", "feedback-games"]
    tests = {sentence_key(e.text) for n in names for e in load_corpus(n, split="test").examples}
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "labels", "labels")
    restore = [sys.executable, ROOT / "scripts/restore_labels.py", real_data / "reviews"]
    subprocess.run([*restore, "build/sentences"], check=True)
    splits, _ = split_corpora(load_recipe("default"))
    used = {sentence_key(e.text) for s in splits for e in (*s.training, *s.validation)}
    assert len(used) > 30_000
    assert used.isdisjoint(tests)
    assert not any(name in split.name for split in splits for name in ("courses", "games", "fabsa"))


def test_corpora_share_an_item_and_each_teaches_only_its_layers(tmp_path, tiny_recipe):
    filler = {"text": "we came", "opinions": []}
    text = "our pizza soup was bad"
    terms = {"text": text, "opinions": [{"aspect": "pizza soup", "polarity": -1}]}
    mixed = [{"category": "food", "polarity": p} for p in (1, -1)]
    corpora = [
        {"labels": corpus(tmp_path / "a", terms, filler), "max_validation": 0},
        {"labels": corpus(tmp_path / "b", {"text": text, "opinions": mixed}), "max_validation": 0},
    ]
    item, empty = set_up(load_recipe(tiny_recipe, {"corpora": corpora}), Monitor()).items
    assert item.tags == [([IGNORED, OUTSIDE, BEGIN, INSIDE, OUTSIDE, OUTSIDE, IGNORED], 1.0, 0)]
    assert item.polarities == [(range(2, 4), 0)]
    assert category_targets(item.categories, 1).tolist() == [[[0.5, 0.0, 0.5]]]
    assert empty.tags
    assert not empty.categories


def test_a_long_text_keeps_its_terms_and_reports_categories_with_no_place(tmp_path, tiny_recipe):
    text = "we came " * 100 + "the soup was bad"
    labels = [{"aspect": "soup", "polarity": -1}, {"category": "food", "polarity": -1}]
    corpora = [
        {"labels": corpus(tmp_path / "a", {"text": text, "opinions": labels}), "max_validation": 0}
    ]
    notes = Notes()
    items = set_up(load_recipe(tiny_recipe, {"corpora": corpora}), notes).items
    assert sum(len(item.polarities) for item in items) == 1
    assert "too long" in notes.warnings[0]


def test_calibration_recovers_a_known_overconfidence():
    chance = random.Random(0)
    truths = [chance.uniform(0.05, 0.95) for _ in range(5000)]
    outcomes = [(p**2 / (p**2 + (1 - p) ** 2), chance.random() < p) for p in truths]
    assert fit_calibration(outcomes) == pytest.approx((0.5, 0.0), abs=0.06)
    assert fit_calibration([]) == (1.0, 0.0)


def test_a_term_can_be_refiled_under_another_entity(tmp_path, tiny_recipe):
    labels = [{"aspect": t, "category": "KEYS#SIZE", "polarity": 1} for t in ("Trackpad", "keys")]
    records = ({"text": f"Trackpad and keys {i}", "opinions": labels} for i in range(9))
    listed = [{"labels": corpus(tmp_path / "a", *records), "refile": {"pad": "MOUSE"}}]
    [split], _ = split_corpora(load_recipe(tiny_recipe, {"corpora": listed}))
    assert [o.category for o in split.training[0].opinions] == ["MOUSE#SIZE", "KEYS#SIZE"]


def test_a_few_outcomes_that_are_all_right_give_no_certainty():
    slope, intercept = fit_calibration([(0.99, True)] * 8)
    assert 1 / (1 + math.exp(-slope * math.log(99) - intercept)) < 0.97


def test_a_test_sentence_is_not_even_context(tmp_path, tiny_recipe):
    label = {"aspect": "soup", "expression": "bad", "topic": "soup", "polarity": -1}
    review = corpus(
        tmp_path / "a", {"text": "We came today. The soup was bad.", "opinions": [label]}
    )
    test = corpus(
        tmp_path / "t", {"text": "we came today", "opinions": [{"category": "x", "polarity": 1}]}
    )
    changes = {"corpora": [{"labels": review, "max_validation": 0}], "data.exclude": [test]}
    setup = set_up(load_recipe(tiny_recipe, changes | {"opinions.enabled": True}), Monitor())
    [item] = setup.items
    assert item.ids == setup.base.segmenter.ids("The soup was bad.")
    # The expression with its term, the expression alone, the term alone and the bare sentence.
    assert [(each.spans[:4], each.link) for each in item.candidates] == [
        ((4, 5, 2, 3), 1),
        ((4, 5, 0, 0), 0),
        ((0, 0, 2, 3), 1),
        ((0, 0, 0, 0), IGNORED),
    ]


def test_prepared_data_is_used_until_an_input_changes(tmp_path, tiny_labels, tiny_recipe):
    labels, kept = write(tmp_path / "l.jsonl", tiny_labels.read_text()), tmp_path / "kept"

    def reused(**changes):
        notes, changes = Notes(), changes | {"corpora": [{"labels": str(labels)}]}
        items = set_up(load_recipe(tiny_recipe, changes), notes, kept).items
        assert items == set_up(load_recipe(tiny_recipe, changes), Notes()).items
        return notes.has("Starting from the prepared data")

    assert [reused(), reused(), reused(**{"training.rate": 0.5})] == [False, True, True]
    write(labels, tiny_labels.read_text().replace("pizza", "soup"))
    assert [reused(), reused(max_tokens=20)] == [False, False]
