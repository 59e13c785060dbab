"""A model whose unit is the opinion, trained from a teacher and with a graph, as ours are."""

import json
from itertools import product
from random import Random

import pytest
import torch

from aspectra import Analyzer, AspectraError, evaluate, train
from aspectra.model.folder import load_model
from aspectra.training.fit.answers import Reader
from aspectra.training.fit.retention import Retention
from aspectra.training.fit.setup import set_up
from aspectra.training.fit.warm_start import stored_weights
from aspectra.training.recipe import load_recipe, packaged

from helpers import TINY_MODEL, Notes, write

THINGS = {"pizza": "food", "soup": "food", "waiter": "service", "staff": "service"}
WORDS = {"great": "positive", "lovely": "positive", "awful": "negative", "bad": "negative"}
TEXT = "the soup was lovely. our staff was awful."


def labelled(*sentences):
    """Each is (opener, thing, word). The word "again" asks for more."""
    text, opinions = "", []
    for opener, thing, word in sentences:
        start = len(text) + len(opener) + 1
        text += f"{opener} {thing} was {word}. "
        opinions.append(
            {
                "aspect": {"start": start, "end": start + len(thing)},
                "expression": {"start": len(text) - 2 - len(word), "end": len(text) - 2},
                "category": THINGS[thing],
                "topic": thing,
                "polarity": WORDS.get(word, "negative"),
                "request": word == "again",
            }
        )
    return {"text": text.strip(), "opinions": opinions, "scheme": "cafes"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("opinions")
    sentences = list(product(["the", "our"], THINGS, [*WORDS, "again"]))
    pairs = [labelled(a, b) for a in sentences for b in Random(str(a)).sample(sentences, 2)]
    records = [*map(labelled, sentences), *pairs]
    write(folder / "labels.jsonl", "\n".join(map(json.dumps, records)))
    write(folder / "reviews.txt", "\n".join(each["text"].replace("was", "is") for each in pairs))
    themes = [
        f'[[cafes]]\nnames = ["{c}", "{t}"]\ncategories = ["{c}"]\n' for t, c in THINGS.items()
    ]
    write(folder / "themes.toml", "".join(themes[1:3]))
    path = {name: json.dumps(str(folder / name)) for name in ("themes.toml", "labels.jsonl")}
    write(
        folder / "teacher.toml",
        f"encoder = {json.dumps(str(tiny_encoder))}\nmax_tokens = 32\n[categories]\nwidth = 8\n"
        "[training]\nepochs = 16\nrate = 1e-2\nhead_rate = 5e-3\ndropout = 0.0\n"
        "freeze_word_embeddings = false\nchoose_epoch = false\n[explain]\ntexts = 30\nsteps = 20\n"
        f"[opinions]\nenabled = true\nspace = {json.dumps(str(tiny_encoder))}\nwidth = 12\n"
        f"phrase_weight = 1.0\nthemes = [{path['themes.toml']}]\n",
    )
    return folder


@pytest.fixture(scope="module")
def teacher(folder):
    options = {"recipe": folder / "teacher.toml", "keep_checkpoint": True}
    return train(folder / "labels.jsonl", folder / "teacher", **options)


@pytest.fixture(scope="module")
def student(folder, teacher, tiny_graph):
    few = (folder / "labels.jsonl").read_text().splitlines()[40:60]
    settings = (folder / "teacher.toml").read_text()
    settings += f"unseen = [{json.dumps(str(write(folder / 'unseen.jsonl', chr(10).join(few))))}]\n"
    settings += (
        f"[distil]\nteacher = {json.dumps(str(teacher))}\nper_epoch = 40\n[[distil.unlabelled]]\n"
    )
    settings += f"reviews = {json.dumps(str(folder / 'reviews.txt'))}\n"
    recipe = write(folder / "student.toml", settings)
    options = {"recipe": recipe, "graph": tiny_graph, "explain": True, "epochs": 10}
    return train(folder / "labels.jsonl", folder / "student", **options)


@pytest.fixture(scope="module")
def narrow(folder, teacher):
    cut = (
        f"[distil]\nteacher = {json.dumps(str(teacher))}\nlayers = 1\nunits = 8\nimitation = 0.5\n"
    )
    recipe = write(folder / "narrow.toml", (folder / "teacher.toml").read_text() + cut)
    model = train(folder / "labels.jsonl", folder / "narrow", recipe=recipe, epochs=4)
    assert load_model(model).manifest.architecture["encoder"]["intermediate_size"] == 8
    return model


def found(analysis):
    return [
        (o.aspect.text, o.expression.text, o.category, o.topic, o.polarity, o.request)
        for o in analysis.opinions
    ]


@pytest.mark.parametrize("name", ["teacher", "student", "narrow"])
def test_every_head_learns(name, request, folder):
    model = request.getfixturevalue(name)
    analysis, wish = Analyzer.load(model).analyze_many([TEXT, "the pizza was again."])
    assert found(analysis) == [
        ("soup", "lovely", "food", "soup", "positive", False),
        ("staff", "awful", "service", "staff", "negative", False),
    ]
    assert found(wish) == [("pizza", "again", "food", "pizza", "negative", True)]
    assert analysis.opinions[1].sentence.text == "our staff was awful."
    assert json.loads((model / "manifest.json").read_text())["format"] == 2
    assert evaluate(folder / "labels.jsonl", model=model).feedback.opinions.f1 > 95


def test_own_categories_are_placed_by_their_names(student):
    opinions = Analyzer.load(student, categories=["waiter", "soup"]).analyze(TEXT).opinions
    assert [o.category for o in opinions] == ["soup", "waiter"]
    assert load_model(student).manifest.opinions.own.with_aspect is not None


def test_a_named_aspect_gets_its_expression_and_entity(student):
    [opinion] = Analyzer.load(student).classify(TEXT, ["staff"]).opinions
    assert (opinion.expression.text, opinion.polarity) == ("awful", "negative")
    assert opinion.entity.id == "personnel"


def test_an_explanation_is_the_expression_and_no_filler(student):
    opinions = Analyzer.load(student).analyze(TEXT, explain=True).opinions
    assert [[word.text for word in o.explanation.words] for o in opinions] == [
        ["lovely"],
        ["awful"],
    ]
    assert [o.explanation.mode for o in opinions] == ["text", "text"]


def test_the_card_names_the_teacher_and_no_path(student, folder):
    assert "a teacher, `teacher`" in (student / "README.md").read_text()
    assert not any(str(folder).encode() in file.read_bytes() for file in student.iterdir())


def test_a_second_run_starts_from_the_kept_stages(folder, teacher):
    before, notes = (teacher / "opinion.onnx").read_bytes(), Notes()
    options = {"recipe": folder / "teacher.toml", "keep_checkpoint": True, "monitor": notes}
    train(folder / "labels.jsonl", teacher, **options)
    assert notes.has("Starting from the prepared data")
    assert notes.has("Starting from the float weights")
    assert not notes.has("Epoch")
    assert (teacher / "opinion.onnx").read_bytes() == before


def test_a_sheet_of_bare_categories_refiles_the_opinions_and_keeps_the_rest(student, tmp_path):
    names = {"pizza": "Today", "soup": "Again", "waiter": "Today", "staff": "Again"}
    rows = [
        f"{opener} {thing} was {word}.,{names[thing]},{WORDS[word]}"
        for opener, thing, word in product(["the", "our"], THINGS, WORDS)
    ]
    labels = write(tmp_path / "labels.csv", "\n".join(["text,category,polarity", *rows]))
    recipe = write(tmp_path / "r.toml", packaged("recipes")["fine-tune"].replace("= 130", "= 60"))
    tuned = Analyzer.load(train(labels, tmp_path / "m", recipe=recipe, encoder=student))
    analysis = tuned.analyze("the soup was lovely. our waiter was awful.", explain=True)
    assert found(analysis) == [
        ("soup", "lovely", "Again", "soup", "positive", False),
        ("waiter", "awful", "Today", "waiter", "negative", False),
    ]
    assert all(opinion.confidence < 0.9999 for opinion in analysis.opinions)


def test_a_teacher_without_float_weights_is_named(folder, tmp_path):
    settings = (folder / "teacher.toml").read_text() + '[distil]\nteacher = "nowhere"\n'
    with pytest.raises(AspectraError, match="--keep-checkpoint"):
        train(folder / "labels.jsonl", tmp_path / "m", recipe=write(tmp_path / "r.toml", settings))


def test_a_format_1_start_lends_hier_gcn_and_holds_the_terms_to_its_own(folder):
    changes = {"corpora": [{"labels": str(folder / "labels.jsonl")}], "distil.retain": True}
    recipe = load_recipe(folder / "teacher.toml", changes | {"encoder": str(TINY_MODEL)})
    setup = set_up(recipe, Notes())
    network, lone = setup.network.eval(), [i for i in setup.items if len(i.sentences) == 1][:1]
    lone[0].candidates.clear()
    retention = Retention(setup, Reader(network, [setup.schemes[0].filing]))

    def gaps():
        states = torch.from_numpy(setup.elder.encode(lone[0].ids))
        return [loss.item() for loss in retention.losses(lone, states)]

    assert gaps()[:2] == pytest.approx([0, 0], abs=1e-4)
    network.parts["tagger"].classify.weight.data *= -1
    assert gaps()[0] > 1
    lent = stored_weights((TINY_MODEL / "categories.onnx").read_bytes())["polarity.weight"]
    assert torch.equal(network.parts["sentence"].polarity.weight, lent)
