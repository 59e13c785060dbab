"""The systems that the papers compare with: each learns, exports and opens."""

import json

import pytest
import torch

from aspectra import Analyzer, AspectraError, evaluate, train
from aspectra.evaluation.comparison import Agreement, Errors, errors_by
from aspectra.training.baselines.glove import read_word_vectors
from aspectra.training.baselines.tnet_attention import MiningObjective
from aspectra.training.fit.setup import set_up
from aspectra.training.recipe import load_recipe, packaged

from helpers import TINY_MODEL, Notes, run, write

TEXT = "our staff was awful. the soup was lovely."
CATEGORY_RECIPES = [
    *("c-gcn", "cs-gcn", "hier-bert", "hier-transformer", "cartesian", "pipeline"),
    *("add-one-dim", "add-one-dim-lstm"),
]


@pytest.mark.parametrize("name", packaged("recipes"))
def test_every_packaged_recipe_loads_and_says_what_it_is(name):
    assert packaged("recipes")[name].startswith("# ")
    assert load_recipe(name).training.epochs > 0


@pytest.mark.parametrize("name", CATEGORY_RECIPES)
def test_category_recipes(name, papers, tmp_path, tiny_labels):
    recipe = papers(name, rate=1e-2, epochs=12 if name == "cartesian" else 6)
    analyzer = Analyzer.load(train(tiny_labels, tmp_path / "m", recipe=recipe, monitor=Notes()))
    found = [(o.category, o.polarity) for o in analyzer.analyze(TEXT).opinions]
    if name == "cartesian":  # one layer's first token holds too little for both halves of a pair
        assert [*dict.fromkeys(polarity for _, polarity in found)] == ["negative", "positive"]
    else:
        assert found == [("service", "negative"), ("food", "positive")]
    with pytest.raises(AspectraError, match="knows only categories"):
        analyzer.classify(TEXT, ["soup"])
    with pytest.raises(AspectraError, match="categories"):
        Analyzer.load(tmp_path / "m", categories="parking,price")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("tnet", {}),
        ("tnet", {"tnet": 'transform = "AS"'}),
        ("tnet-att", {}),
        ("sdgcn", {"epochs": 8}),
        ("ar-tnet-static", {}),
        ("ar-tnet-idd", {}),
        ("ar-bert-s-idd", {"epochs": 8}),
    ],
)
def test_term_recipes(name, settings, papers, tmp_path, tiny_labels, tiny_graph):
    graph, recipe = tiny_graph if name.startswith("ar-") else None, papers(name, 1e-2, **settings)
    folder = train(tiny_labels, tmp_path / "m", recipe=recipe, graph=graph, monitor=Notes())
    analyzer = Analyzer.load(folder)
    found = analyzer.classify(TEXT, ["soup", "staff"]).opinions
    assert [o.polarity for o in found] == ["positive", "negative"]
    assert len(analyzer.classify("soup", ["soup"]).opinions) == 1
    with pytest.raises(AspectraError, match="Name the aspects"):
        analyzer.analyze(TEXT)
    with pytest.raises(AspectraError, match="cannot start from it"):
        train(tiny_labels, tmp_path / "again", encoder=folder, monitor=Notes())
    if graph:
        result = evaluate(tiny_labels, model=folder, against=TINY_MODEL, monitor=Notes())
        agreement, links = result.comparison.given_terms, result.errors_by_link.values()
        assert sum(each.count for each in links) == 192
        assert sum(each.wrong for each in links) == agreement.only_other + agreement.neither


def test_the_ablations_leave_out_one_kind_of_graph(papers, tmp_path):
    both = [{"category": name, "polarity": "positive"} for name in ("food", "service")]
    lines = [json.dumps({"text": f"we came {n}", "opinions": both}) + "\n" for n in range(20)]
    corpora = {"corpora": [{"labels": str(write(tmp_path / "l.jsonl", "".join(lines)))}]}
    linked = {}
    for name in ("hier-gcn", "c-gcn", "cs-gcn"):
        _, graphs = set_up(load_recipe(papers(name), corpora), Notes()).network.scheme(0)
        linked[name] = (bool(graphs[0, 0, 1]), bool(graphs[1:, 0, 1].any()))
    assert linked == {"hier-gcn": (True, True), "c-gcn": (True, False), "cs-gcn": (False, True)}


def test_each_round_mines_one_more_word(papers, tiny_labels):
    recipe = load_recipe(papers("tnet-att"), {"corpora": [{"labels": str(tiny_labels)}]})
    setup = set_up(recipe, Notes())
    objective, mined = MiningObjective(setup), []
    for step in range(13):
        objective.before_step(step, 24)
        mined.append(set(setup.network.get_buffer("mined").abs().sum(dim=1).tolist()))
    assert mined == [{min(step // 2, 5)} for step in range(13)]


def test_an_lstm_trains_on_a_file_of_word_vectors(papers, tmp_path, tiny_labels):
    lines = ["4 2", "great 1 0", "lovely 1 0.1", "awful -1 0", "superb 1 0"]
    file = write(tmp_path / "vectors.txt", "\n".join([*lines, "bad -1 0.1"]))
    recipe = papers("tnet", rate=2e-2)
    folder = train(tiny_labels, tmp_path / "m", recipe=recipe, encoder=file, monitor=Notes())
    [opinion] = Analyzer.load(folder).classify("The soup was SUPERB.", ["soup"]).opinions
    assert opinion.polarity == "positive"


def test_word_vectors_keep_the_commonest_words_and_those_in_use(tmp_path):
    file = write(tmp_path / "v.txt", "the 1 2\n. . . 3 4\nrare 5 6\nsoup 7 8\n")
    vectors, tokenizer = read_word_vectors(str(file), ["Soup today"], most=2)
    words = json.loads(tokenizer)["model"]["vocab"]
    assert list(words)[4:] == ["the", ". . .", "soup", "today"]
    assert torch.equal(vectors[words["soup"]], torch.tensor([7.0, 8.0]))


@pytest.mark.parametrize("content", ["the 1 2\nsoup 1\n", "the 1 2\nsoup 1 x\n", "a 1\nb nan\n"])
def test_a_bad_line_of_word_vectors_is_named(content, tmp_path):
    with pytest.raises(AspectraError, match="line 2"):
        read_word_vectors(str(write(tmp_path / "v.txt", content)), [], most=9)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('extends = "tnot"', "extends 'tnot'"),
        ('extends = "tnet"\n[lstm]\nencoder = false', "TNet needs"),
        ('[categories]\nhead = "cartesian"', "terms off"),
        ('extends = "sdgcn"\n[explain]\nenabled = true', "nor have explainers"),
    ],
)
def test_parts_that_do_not_fit_are_refused(content, cause, tmp_path):
    with pytest.raises(AspectraError, match=cause):
        load_recipe(write(tmp_path / "r.toml", content))


def test_agreement_by_hand():
    this = [True] * 8 + [False] * 3
    other = [True] * 3 + [False] * 5 + [True, False, False]
    # Five gains and one loss: 2 * (1 + 6) / 64.
    assert Agreement.of(this, other) == Agreement(3, 5, 1, 2, 0.219)
    assert errors_by(["linked", "linked", "rejected"], [True, False, False]) == {
        "linked": Errors(1, 2),
        "unlinked": Errors(0, 0),
        "rejected": Errors(1, 1),
    }


def test_the_command_compares_two_models(tiny_labels):
    arguments = ("evaluate", tiny_labels, "--model", TINY_MODEL, "--against", TINY_MODEL)
    assert "McNemar" in run(*arguments).stdout
    found = json.loads(run(*arguments, "--json").stdout)["comparison"]["given_terms"]
    assert (found["only_this"], found["only_other"], found["p_value"]) == (0, 0, 1)
