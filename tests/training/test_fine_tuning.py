import json
from itertools import product

import pytest

from aspectra import Analyzer, AspectraError, train
from aspectra.model.folder import load_model
from aspectra.training.recipe import packaged

from helpers import Notes, write

# The tiny encoder knows few words, so each category is named after one of its things.
THINGS = {"pizza": "Pizza", "soup": "Pizza", "waiter": "Waiter", "staff": "Waiter"}
WORDS = {"great": "pos", "lovely": "pos", "awful": "neg", "bad": "neg"}
TEXT = "the soup was lovely. our staff was awful."


@pytest.fixture(scope="module")
def parent(tmp_path_factory, tiny_labels, tiny_recipe, tiny_graph):
    """A model with every part, trained as the bundled one is."""
    folder = tmp_path_factory.mktemp("parent")
    records = [json.loads(line) for line in tiny_labels.read_text().splitlines()]
    for record in records:
        for opinion in record["opinions"]:
            opinion["expression"] = next(word for word in WORDS if word in record["text"])
    labels = write(folder / "labels.jsonl", "\n".join(map(json.dumps, records)))
    few = "\n".join(map(json.dumps, records[::9])).replace('"food"', '"A#B"')
    unseen = json.dumps(str(write(folder / "unseen", few)))
    settings = tiny_recipe.read_text().replace("width = 8", "width = 8\ntopic_share = 0.1")
    settings += f"[export]\nunseen = {unseen}\n[explain]\ntexts = 40\nsteps = 20\n"
    recipe = write(folder / "r.toml", settings)
    return train(labels, folder / "m", recipe=recipe, graph=tiny_graph, explain=True)


def test_expressions_and_the_setting_for_own_categories_are_learned(parent):
    opinions = Analyzer.load(parent).analyze(TEXT).opinions
    assert [(o.aspect.text, o.expression.text) for o in opinions] == [
        ("soup", "lovely"),
        ("staff", "awful"),
    ]
    assert load_model(parent).manifest.decoding.own.calibration is not None


@pytest.mark.parametrize("explain", [False, True])
def test_a_spreadsheet_of_categories_keeps_all_else_and_shows_the_gain(parent, tmp_path, explain):
    rows = [
        f"{opener} {thing} was {word},{THINGS[thing]},{WORDS[word]}"
        for opener, thing, word in product(["the", "our"], THINGS, WORDS)
    ]
    labels = write(tmp_path / "labels.csv", "\n".join(["text,category,polarity", *rows]))
    settings = packaged("recipes")["fine-tune"].replace(
        "[training]", "[training]\nhead_rate = 3e-3"
    )
    recipe = write(tmp_path / "r.toml", f"{settings}\n[explain]\ntexts = 20\nsteps = 10\n")
    notes = Notes()
    options = {"recipe": recipe, "encoder": parent, "explain": explain, "monitor": notes}
    folder = train(labels, tmp_path / "m", **options)
    opinions = Analyzer.load(folder).analyze(TEXT, explain=True).opinions
    assert [(o.category, o.polarity) for o in opinions] == [
        ("Pizza", "positive"),
        ("Waiter", "negative"),
    ]
    assert (opinions[0].aspect.text, opinions[0].entity.label) == ("soup", "soup")
    assert opinions[0].explanation.words
    assert notes.has("before, 100.0 after, on 6 held-out labels")


def test_inheriting_needs_a_model(tmp_path, tiny_labels, tiny_encoder):
    with pytest.raises(AspectraError, match="--recipe single-pass"):
        train(tiny_labels, tmp_path / "m", recipe="fine-tune", encoder=tiny_encoder)
