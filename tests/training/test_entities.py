import json
import shutil

import numpy as np
import pytest
import torch

from aspectra import Analyzer, AspectraError, Entity, Monitor, Opinion, evaluate, train
from aspectra.arrays import Int8Rows, unit
from aspectra.model.entity_table import Gate, Link
from aspectra.model.folder import load_model
from aspectra.model.manifest import GateRule
from aspectra.nn.entities.probe import Probe
from aspectra.training.entities.gate import fit_senses, fit_triplets
from aspectra.training.fit.losses import Objective
from aspectra.training.fit.setup import set_up
from aspectra.training.recipe import load_recipe

from helpers import Notes, write


@pytest.fixture
def setup(papers, tiny_labels, tiny_graph):
    def made(name, **changes):
        given = {"corpora": [{"labels": str(tiny_labels)}], "graph.folder": str(tiny_graph)}
        given |= {f"graph.{key}": value for key, value in changes.items()}
        return set_up(load_recipe(papers(name), given), Notes())

    return made


@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("bert-pair", ""),
        ("bert-ada", ""),
        ("ar-bert-static", ""),
        ("ar-bert", "conditioned = true"),
        ("ar-bert-idd", 'gate = "senses"'),
        ("ar-bert-idd", ""),
    ],
)
def test_each_recipe_learns_and_classifies(name, extra, papers, tmp_path, tiny_labels, tiny_graph):
    notes, graph = Notes(), tiny_graph if name.startswith("ar-") else None
    folder = train(
        tiny_labels, tmp_path / "m", recipe=papers(name, graph=extra), graph=graph, monitor=notes
    )
    assert any("aspectra adapt" in w for w in notes.warnings) == (name != "bert-pair")
    analyzer = Analyzer.load(folder)
    found = analyzer.classify("our staff was awful. the soup was lovely.", ["soup", "staff"])
    assert [o.polarity for o in found.opinions] == ["positive", "negative"]
    if (name, extra) != ("ar-bert-idd", ""):
        expected = [Entity("broth", "soup"), Entity("personnel", "staff")] if graph else [None] * 2
        assert [o.entity for o in found.opinions] == expected
    assert (folder / "probe.onnx").exists() == name.endswith("idd")
    with pytest.raises(AspectraError, match="Name the aspects"):
        analyzer.analyze("the soup")


def test_a_pair_has_two_segments(setup):
    made = setup("ar-bert")
    [passage] = made.base.segmenter.passages("the soup")
    ids = made.base.segmenter.pair(passage.ids, range(2, 3))
    assert ids == (2, *passage.ids[1:3], 3, passage.ids[2], 3)
    encoder, row = made.network.parts["encoder"].eval(), torch.tensor([ids])
    expected = encoder.transformer(row, token_type_ids=torch.tensor([[0, 0, 0, 0, 1, 1]]))
    assert torch.equal(encoder(row), expected.last_hidden_state)


@pytest.mark.parametrize(("name", "moves"), [("ar-bert", True), ("ar-bert-static", False)])
def test_the_sentiment_loss_moves_subgraph_vectors_and_never_cluster_vectors(setup, name, moves):
    made = setup(name, loss_weight=0.0)
    before = made.knowledge.embedding.table().detach()
    optimizer = torch.optim.SGD(made.network.parameters(), lr=1)
    Objective(made)(made.items[:40]).backward()
    optimizer.step()
    after = made.knowledge.embedding.table()
    assert before.shape[1] == 100
    assert before[:, :50].norm(dim=1).tolist() == pytest.approx([1] * len(before))
    assert torch.equal(after[:, :50], before[:, :50])
    assert torch.equal(after[:, 50:], before[:, 50:]) != moves


def test_shuffled_vectors_are_other_entities_vectors(setup):
    plain, shuffled = setup("ar-bert").knowledge, setup("ar-bert", shuffle=True).knowledge
    stand_ins = shuffled.embedding.stand_ins.tolist()
    assert sorted(stand_ins) == plain.embedding.stand_ins.tolist() != stand_ins
    members = shuffled.embedding.members
    assert torch.allclose(shuffled.embedding(members), shuffled.embedding.table()[members])


@pytest.mark.parametrize("fit", [fit_senses, fit_triplets])
def test_the_gate_keeps_a_link_that_agrees_with_the_text(fit):
    torch.manual_seed(0)
    topic = torch.arange(40) % 2
    z = torch.eye(100)[topic] + 0.02 * torch.randn(40, 100)
    rows = torch.arange(30).repeat(20)
    h = 5 + 2 * torch.eye(8)[topic[rows]] + 0.3 * torch.randn(len(rows), 8)
    probe = Probe(encoder_width=8).requires_grad_(False)
    probe.project.bias.zero_()
    probe.standardise(h)
    gate = Gate(Int8Rows.of(unit(fit(probe, h, rows, z).numpy())), GateRule(threshold=0))
    mention = probe.of(5 + 2 * torch.eye(8)[0]).numpy()
    assert [gate.keeps(mention, Link(row, [])) for row in range(30, 40)] == [True, False] * 5


def test_a_link_is_rejected_only_when_a_rival_is_clearly_better():
    directions = Int8Rows.of(np.array([[1, 0], [0.8, 0.6], [0, 1]], dtype=np.float32))
    mention = np.array([3, 0], dtype=np.float32)  # its cosines are 1, 0.8 and 0

    def keeps(row, rivals, threshold):
        rule = GateRule(threshold=threshold, against_rivals=True)
        return Gate(directions, rule).keeps(mention, Link(row, rivals))

    assert keeps(1, [0, 2], -0.25)
    assert not keeps(1, [0, 2], -0.15)
    assert keeps(2, [], -0.15)


@pytest.fixture(scope="module")
def single_pass(tmp_path_factory, tiny_labels, tiny_recipe, tiny_graph):
    folder = tmp_path_factory.mktemp("single") / "m"
    recipe = write(folder.with_name("r.toml"), tiny_recipe.read_text().replace("1e-2", "5e-3"))
    return train(tiny_labels, folder, recipe=recipe, graph=tiny_graph)


def test_the_single_pass_model_fills_in_entities(single_pass, tiny_labels, tiny_graph):
    analyzer = Analyzer.load(single_pass)
    opinion = analyzer.analyze("our staff was awful.").opinions[0]
    assert opinion.to_dict()["entity"] == {"id": "personnel", "label": "staff"}
    assert Opinion.from_dict(json.loads(json.dumps(opinion.to_dict()))) == opinion
    assert analyzer.classify("we came today", ["today"]).opinions[0].entity is None
    assert evaluate(tiny_labels, model=single_pass).terms_with_polarity.f1 > 95
    card = (single_pass / "README.md").read_text()
    assert "edges.csv (edge list)" in card
    assert str(tiny_graph) not in card


def test_an_entity_that_training_never_saw_is_near_its_neighbours(single_pass):
    table = load_model(single_pass).entities
    z = dict(zip(table.lexicon.ids, table.vectors.rows()[:, 50:], strict=True))
    assert z["bread"] @ z["pizza"] > z["bread"] @ z["waiter"]


def test_a_rejected_link_is_no_link(single_pass, tmp_path):
    folder = shutil.copytree(single_pass, tmp_path / "strict")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["entities"]["gate"]["threshold"] = 3
    write(folder / "manifest.json", json.dumps(manifest))
    [kept], [rejected] = (
        Analyzer.load(each).classify("the soup was bad", ["soup"]).opinions
        for each in (single_pass, folder)
    )
    assert kept.entity
    assert rejected.entity is None


def test_a_pruned_table_keeps_what_reviews_mention(setup, tmp_path):
    reviews = write(tmp_path / "r.txt", "Such good bread.\nThe breads were dry.\nMore bread!\n")
    ids = set(setup("ar-bert", reviews=[str(reviews)]).knowledge.lexicon.ids)
    assert ids == {"pizza", "broth", "band", "waiter", "personnel", "stave", "bread"}
    assert len(setup("ar-bert", max_entities=8).knowledge.lexicon.ids) == 8


def test_what_a_graph_cannot_do_is_said_before_training(
    papers, tmp_path, tiny_labels, tiny_recipe, tiny_graph
):
    def refused(message, labels=tiny_labels, **options):
        with pytest.raises(AspectraError, match=message):
            train(labels, tmp_path / "m", **{"recipe": tiny_recipe} | options, monitor=Monitor())

    refused("needs a knowledge graph", recipe=papers("ar-bert"))
    refused("not a graph folder", graph=tmp_path)
    refused("graph.linker", graph=tiny_graph, linker="wikifer")
    lines = "".join(f"{word} $T$\nsoup\n1\n" for word in ("great", "lovely", "the", "our"))
    refused("name only 1 of the entities", write(tmp_path / "l", lines), graph=tiny_graph)
    lines = "".join(f"{word}\tFOOD#1\n" for word in ("great", "lovely", "the", "our"))
    refused("have none", write(tmp_path / "l.tsv", lines), graph=tiny_graph)
    refused("categories.enabled = false", recipe=write(tmp_path / "p", "[terms]\npairs = true"))
