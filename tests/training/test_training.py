import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
from safetensors.numpy import load_file

from aspectra import Analyzer, AspectraError, evaluate, train
from aspectra.training.fit import loop
from aspectra.training.fit.loop import rate_factor
from aspectra.training.recipe import load_recipe, packaged

from helpers import Notes, write


@pytest.fixture(scope="module")
def model(tmp_path_factory, tiny_labels, tiny_recipe):
    return train(tiny_labels, tmp_path_factory.mktemp("trained") / "model", recipe=tiny_recipe)


def found(analysis):
    return [(o.aspect and o.aspect.text, o.category, o.polarity) for o in analysis.opinions]


def test_every_head_learns_and_the_export_opens(model, tiny_labels):
    analysis = Analyzer.load(model).analyze("the soup was lovely. our staff was awful.")
    assert found(analysis) == [("soup", "food", "positive"), ("staff", "service", "negative")]
    assert evaluate(tiny_labels, model=model).categories.f1 > 95
    assert not model.with_name("model.checkpoint").exists()


def test_the_folder_has_a_card_and_none_of_this_machines_paths(model, tiny_labels):
    assert "| labels.jsonl | not stated |" in (model / "README.md").read_text()
    for file in model.iterdir():
        assert str(tiny_labels.parent.parent).encode() not in file.read_bytes()
        assert b"site-packages" not in file.read_bytes()


def test_the_papers_recipe_has_free_queries_and_no_terms(tmp_path, tiny_labels, tiny_encoder):
    recipe = write(tmp_path / "r.toml", packaged("recipes")["hier-gcn"].replace("5e-5", "3e-3"))
    folder = train(tiny_labels, tmp_path / "m", recipe=recipe, encoder=tiny_encoder, epochs=8)
    analyzer = Analyzer.load(folder)
    assert found(analyzer.analyze("the soup was lovely.")) == [(None, "food", "positive")]
    with pytest.raises(AspectraError, match="cannot classify"):
        analyzer.classify("the soup", ["soup"])
    with pytest.raises(AspectraError, match="not trained on"):
        analyzer.with_categories(["view"])


def test_term_labels_alone_give_a_model_without_categories(tmp_path, tiny_recipe):
    triples = [f"{a} $T$ was {b}\nsoup\n1\n" for a in ("the", "our") for b in ("great", "lovely")]
    folder = train(write(tmp_path / "l", "".join(triples)), tmp_path / "m", recipe=tiny_recipe)
    assert found(Analyzer.load(folder).classify("the soup", ["soup"])) == [
        ("soup", None, "positive")
    ]


class Interrupt(Notes):
    @contextmanager
    def task(self, title, *, total, unit, done=0):
        steps = iter(range(total))

        def advance(amount):
            if next(steps) == 15:
                raise KeyboardInterrupt

        yield advance


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, tiny_labels, tiny_recipe, monkeypatch):
    def weights(name, **options):
        options = {"epochs": 2, "keep_checkpoint": True} | options
        train(tiny_labels, tmp_path / name, recipe=tiny_recipe, **options)
        return {k: v.tobytes() for k, v in load_file(tmp_path / f"{name}.checkpoint").items()}

    unbroken = weights("unbroken")
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        weights("broken", monitor=Interrupt())
    assert not (tmp_path / "broken").exists()
    notes = Notes()
    assert weights("broken", monitor=notes) == unbroken
    assert notes.has("Resuming at step 15")

    assert weights("broken", seed=1, monitor=notes) != unbroken
    assert notes.has("starting afresh")


def test_two_processes_train_one_model(tmp_path, tiny_labels, tiny_recipe):
    # Without MPI, --multi_gpu is how `accelerate launch` starts several processes, on a CPU too.
    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    launcher += ["--num_processes=2", "--main_process_port=0", "-m", "aspectra"]
    command = ["train", tiny_labels, "-o", tmp_path / "m", "--recipe", tiny_recipe]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ACCELERATE_USE_CPU", "true")
        patch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
        done = subprocess.run(
            [*launcher, *command, "--epochs=16"],
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Epoch 1:") == 1
    assert evaluate(tiny_labels, model=tmp_path / "m").terms.f1 > 90


def test_the_rate_rises_then_falls():
    factors = [rate_factor(step, 10, 0.2) for step in range(10)]
    assert factors[:3] == pytest.approx([0.5, 1, 8 / 9])
    assert factors[-1] == pytest.approx(1 / 9)


@pytest.mark.parametrize("name", packaged("recipes"))
def test_packaged_recipes_load(name):
    assert load_recipe(name, {"training.seed": 7}).training.seed == 7


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("epochs = 3", "epochs: unknown key"),
        ("[training]\nepoch = 3", "training.epoch: unknown key"),
        ("[[corpora]]\nlabels = 'a'\nweight = 1", "corpora.0.weight: unknown key"),
        ("[training]\nepochs = 0", "training.epochs"),
        ("[training", "not valid TOML"),
    ],
)
def test_a_recipes_mistake_is_named(tmp_path, content, message):
    with pytest.raises(AspectraError, match=message):
        load_recipe(write(tmp_path / "r.toml", content))


def test_what_can_go_wrong_is_found_before_training(tmp_path, tiny_labels, tiny_recipe):
    write(tmp_path / "precious.txt", "keep")
    with pytest.raises(AspectraError, match="is not a model"):
        train(tiny_labels, tmp_path, recipe=tiny_recipe)
    with pytest.raises(AspectraError, match="no encoder folder"):
        train(tiny_labels, tmp_path / "m", encoder="./missing")
    one = json.dumps({"text": "tea", "opinions": [{"aspect": "tea", "polarity": 1}]})
    with pytest.raises(AspectraError, match="Label more"):
        train(write(tmp_path / "one.jsonl", one), tmp_path / "m", recipe=tiny_recipe)


def test_training_can_start_from_a_model_folder(model, tmp_path, tiny_labels, tiny_recipe):
    still = tiny_recipe.read_text().replace("1e-2", "1e-9")
    recipe = write(tmp_path / "r.toml", still)
    folder = train(tiny_labels, tmp_path / "m", recipe=recipe, encoder=model, epochs=1)
    text = "the soup was lovely. our staff was awful."
    assert found(Analyzer.load(folder).analyze(text)) == found(Analyzer.load(model).analyze(text))
