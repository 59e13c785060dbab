"""What was written against the release, or stored by it, works today."""

import json

import pytest

from aspectra import Analyzer, train, write_report
from aspectra.corpora.read import read_labelled
from aspectra.training.recipe import load_recipe

from helpers import json_lines, serving
from release import surface, uses
from release.uses import EXPLAINED, PLAIN, STORED

# int8 arithmetic differs a little between processors, and the intervals are drawn at random.
TOLERANCES = {"score": 0.05, "accuracy_interval": 10, "macro_f1_interval": 10, "f1_interval": 10}


def stored(name):
    return json.loads((STORED / name).read_text("utf-8"))


def differences(then, now, place=()):
    """Where `now` has lost or changed a part of `then`. It may have more keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from differences(value, now.get(key, "<missing>"), (*place, key))
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, (*place, index))
    elif isinstance(then, float) and isinstance(now, float):
        if abs(then - now) > max(TOLERANCES.get(key, 0.02) for key in place):
            yield place, then, now
    elif then != now:
        yield place, then, now


def test_a_loss_or_a_change_is_a_difference_and_an_addition_is_not():
    then = {"a": [{"b": 1, "confidence": 0.5}], "c": None}
    assert not list(differences(then, {"a": [{"b": 1, "confidence": 0.51, "d": 2}], "c": None}))
    now = {"a": [{"b": 2, "confidence": 0.6}]}
    assert [place[-1] for place, *_ in differences(then, now)] == ["b", "confidence", "c"]


def test_nothing_of_the_public_surface_has_gone():
    with serving() as (_, address):
        today = set(surface.facts(address))
    released = (STORED / "surface.txt").read_text("utf-8").splitlines()
    assert [fact for fact in released if fact not in today] == []


@pytest.mark.parametrize("model", [PLAIN, EXPLAINED], ids=lambda model: model.name)
def test_a_stored_model_gives_the_same_opinions(model):
    assert list(differences(stored("opinions.json")[model.name], uses.opinions(model))) == []


@pytest.mark.parametrize("name", uses.CATEGORY_FILES)
def test_a_stored_category_file_gives_the_same_categories(name):
    assert uses.own_categories(name) == stored("own-categories.json")[name]


def test_evaluate_prints_the_same_json():
    assert list(differences(stored("evaluate.json"), uses.scores("labels.csv"))) == []


@pytest.mark.parametrize("name", ["results.jsonl", "results.json"])
def test_stored_results_give_a_report_with_every_opinions_words(name, tmp_path):
    page = write_report(STORED / name, tmp_path / "r.html", by="branch").read_text("utf-8")
    found = [o for line in json_lines(STORED / "results.jsonl") for o in line["opinions"]]
    words = {"Harbour", "Food quality", *(o["aspect"]["text"] for o in found if o["aspect"])}
    assert [word for word in words if word not in page] == []


@pytest.mark.parametrize("name", uses.RESULTS)
def test_stored_results_are_read_whole_as_labels(name):
    saved = {
        (line["text"], o["aspect"] and o["aspect"]["start"], o["category"], o["polarity"])
        for line in json_lines(STORED / "results.jsonl")
        for o in line["opinions"]
    }
    assert saved == {
        (example.text, o.aspect and o.aspect.start, o.category, o.polarity)
        for example in read_labelled(STORED / name)
        for o in example.opinions
    }


def test_a_stored_recipe_keeps_its_values():
    recipe = load_recipe(STORED / "recipe.toml")
    assert (recipe.inherit, recipe.training.head_rate, recipe.data.validation_share) == (
        True,
        3e-3,
        0.2,
    )


@pytest.mark.parametrize("parent", [PLAIN, EXPLAINED], ids=lambda model: model.name)
def test_a_stored_model_is_fine_tuned_by_a_stored_recipe(parent, tmp_path):
    options = {"recipe": STORED / "recipe.toml", "encoder": parent}
    analyzer = Analyzer.load(train(STORED / "new-labels.csv", tmp_path / "m", **options))
    found = analyzer.analyze(uses.TEXTS[2], explain=parent == EXPLAINED).opinions
    terms = {o.aspect.text: o for o in found if o.aspect}
    assert {text: o.polarity for text, o in terms.items()} == {
        "soup": "positive",
        "staff": "negative",
    }
    assert [o.category for o in found if o.category] == ["Pizza", "Waiter"]
    if parent == EXPLAINED:
        soup = terms["soup"]
        assert (soup.entity.id, soup.explanation.words[0].text) == ("broth", "lovely")
