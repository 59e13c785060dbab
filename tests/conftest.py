import json
import os
import re
import shutil
from itertools import product
from pathlib import Path

import pytest
from hypothesis import settings

from aspectra import Analyzer

from helpers import skip

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
os.environ["HF_HUB_OFFLINE"] = "1"

THINGS = {"pizza": "food", "soup": "food", "waiter": "service", "staff": "service"}
JUDGEMENTS = {"great": "positive", "lovely": "positive", "awful": "negative", "bad": "negative"}


def pytest_make_parametrize_id(val, argname):
    """An archive's bytes hold the time, and every worker must give a test the same name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def analyzer():
    return Analyzer.load(categories="restaurants")


@pytest.fixture(scope="session")
def benchmarks():
    if not os.environ.get("ASPECTRA_DATA") and not os.environ.get("ASPECTRA_TEST_DOWNLOADS"):
        skip("needs the benchmarks: set ASPECTRA_DATA, or ASPECTRA_TEST_DOWNLOADS=1")


@pytest.fixture(scope="session")
def real_data():
    """The folder above ASPECTRA_DATA, when it also holds real exports and the hard texts."""
    folder = Path(os.environ.get("ASPECTRA_DATA", "missing/missing")).parent
    if not (folder / "exports").is_dir():
        skip("needs exports/ and hard-texts.jsonl beside the ASPECTRA_DATA folder")
    return folder


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = [os.environ.get("ASPECTRA_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        skip("needs Chromium on the PATH, or in ASPECTRA_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """A tab. A script's error, an alert or a request to another host fails the test."""
    context, problems = browser.new_context(), []
    context.set_default_timeout(20_000)
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    elsewhere = re.compile(r"^https?://(?!127\.0\.0\.1[:/])")
    context.route(elsewhere, lambda route: (problems.append(route.request.url), route.abort()))
    yield context.new_page()
    context.close()
    assert problems == []


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A one-layer BERT with a dozen words. Like a real one, it starts by telling good from bad."""
    import torch
    from tokenizers import BertWordPieceTokenizer
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    folder = tmp_path_factory.mktemp("encoder")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "food", "service", ".", ","]
    words += [*THINGS, *JUDGEMENTS, *"the our was is very so today again we came".split()]
    vocabulary = {word: i for i, word in enumerate(words)}
    backend = BertWordPieceTokenizer(vocabulary)._tokenizer
    PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[PAD]").save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(words),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=128,
        initializer_range=0.2,
    )
    model, liking = BertModel(config), torch.randn(16)
    for word, polarity in JUDGEMENTS.items():
        sign = 1 if polarity == "positive" else -1
        model.get_input_embeddings().weight.data[vocabulary[word]] += sign * liking
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_labels(tmp_path_factory):
    """Made-up sentences with one term, one category and one polarity each."""
    lines = [
        {
            "text": f"{opener} {thing} {verb} {word}{end}",
            "opinions": [
                {"aspect": thing, "category": THINGS[thing], "polarity": JUDGEMENTS[word]}
            ],
        }
        for opener, thing, verb, word, end in product(
            ["the", "our"], THINGS, ["was", "is very", "was so"], JUDGEMENTS, [".", " today."]
        )
    ]
    lines += [{"text": f"we came {end}", "opinions": []} for end in ("today.", "again.", "so")]
    path = tmp_path_factory.mktemp("labels") / "labels.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.fixture(scope="session")
def tiny_recipe(tmp_path_factory, tiny_encoder):
    path = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    path.write_text(
        f"encoder = {json.dumps(str(tiny_encoder))}\n"
        "[categories]\nwidth = 8\n"
        "[training]\nepochs = 10\nrate = 1e-2\nhead_rate = 1e-2\ndropout = 0.0\n"
        "freeze_word_embeddings = false\n"
    )
    return path


@pytest.fixture(scope="session")
def tiny_graph(tmp_path_factory):
    """Made-up entities for the tiny labels. "staff" and "soup" each have a sense in music too."""
    from aspectra import build_graph

    folder = tmp_path_factory.mktemp("graph")
    (folder / "edges.csv").write_text(
        "source,target,label,description\n"
        "stave,note,staff,five lines for music\n"
        "band,note,soup,a band that plays music\n"
        "note,tune,,\ntune,stave,,\ntune,band,,\n"
        "pizza,food,,\npizza,broth,,\nbread,pizza,,\nbread,broth,,\n"
        "broth,food,soup,liquid food\n"
        "waiter,service,,\nwaiter,personnel,,\nservice,food,,\n"
        "personnel,service,staff,the people who give service\n"
        "note,service,,\n"
    )
    build_graph(folder / "edges.csv", folder / "graph", threads=1)
    return folder / "graph"
