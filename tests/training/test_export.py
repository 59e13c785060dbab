import numpy as np
import onnx
import pytest
import torch
import transformers
from onnx.numpy_helper import to_array

from aspectra import Analyzer, AspectraError, Monitor, train
from aspectra.arrays import Int8Rows
from aspectra.model.folder import BUNDLED
from aspectra.model.onnx import OnnxRunner
from aspectra.training.export import int8_graph as quantise
from aspectra.training.export import onnx as export
from aspectra.training.fit.setup import set_up
from aspectra.training.fit.torch_runner import torch_model
from aspectra.training.fit.warm_start import stored_weights
from aspectra.training.recipe import load_recipe

from helpers import Notes, write


@pytest.fixture(scope="module")
def setup(tiny_labels, tiny_recipe):
    setup = set_up(load_recipe(tiny_recipe, {"corpora": [{"labels": str(tiny_labels)}]}), Monitor())
    for name, parameter in setup.network.named_parameters():
        # As training would: fresh heads are so flat that anything agrees with them, and the
        # exporter merges biases that are all zero.
        parameter.data += torch.randn_like(parameter) * (0.01 if "encoder" in name else 0.3)
    setup.read_descriptions()
    return setup


def exported(setup, *, int8):
    return export.export_graphs(setup.network, torch_model(setup), setup.items, int8=int8)[0]


def test_onnx_equals_torch_at_other_shapes_than_it_was_traced_with(setup):
    onnx_runner, torch_runner = OnnxRunner(exported(setup, int8=False)), torch_model(setup).runner
    random = np.random.default_rng(0)
    ids = random.integers(0, 20, (1, 37))
    states = torch_runner.run("encoder", ids=ids)[0]
    spans = np.eye(4, 37, dtype=np.float32) + np.eye(4, 37, 1, dtype=np.float32)
    queries = random.normal(size=(7, 16 + 3 * 8 + 1)).astype(np.float32)
    adjacency = random.random((4, 7, 7), dtype=np.float32)
    for graph, inputs in {
        "encoder": {"ids": ids},
        "tagger": {"states": states},
        "describer": {"states": states},
        "polarity": {"states": states, "spans": spans},
        "match": {"states": states, "spans": spans, "queries": queries},
        "categories": {"states": states, "queries": queries, "adjacency": adjacency},
    }.items():
        pairs = zip(
            onnx_runner.run(graph, **inputs), torch_runner.run(graph, **inputs), strict=True
        )
        for ours, theirs in pairs:
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_every_weight_can_be_recovered_by_its_torch_name(setup, monkeypatch):
    monkeypatch.setattr(quantise, "_SMALLEST_EMBEDDING", 10)
    for graph, content in exported(setup, int8=True).items():
        stored = stored_weights(content)
        for name, weight in setup.network.parts[graph].state_dict().items():
            np.testing.assert_allclose(stored[name], weight, atol=0.02, err_msg=name)


def test_an_export_that_scores_worse_is_refused_and_resumes_in_float(
    tmp_path, tiny_labels, tiny_recipe, monkeypatch
):
    def nothing(weight, seen, factors):
        return Int8Rows.of(weight * 0)

    monkeypatch.setattr(quantise, "round_weight", nothing)
    with pytest.raises(AspectraError, match=r"export scores .* against .* in torch"):
        train(tiny_labels, tmp_path / "m", recipe=tiny_recipe)
    assert not (tmp_path / "m").exists()
    recipe, notes = tiny_recipe.read_text() + "[export]\nint8 = false\n", Notes()
    train(tiny_labels, tmp_path / "m", recipe=write(tmp_path / "r.toml", recipe), monitor=notes)
    assert notes.has("Starting from the float weights")
    assert [path.name for path in tmp_path.glob("m*")] == ["m"]


def test_the_bundled_weights_cannot_saturate_without_vnni():
    graph = onnx.load(BUNDLED / "encoder.onnx").graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    linear = [
        stored[node.input[1]] for node in graph.node if node.op_type == "MatMulIntegerToFloat"
    ]
    assert len(linear) == 12 * 6
    assert max(int(np.abs(to_array(weight)).max()) for weight in linear) * 255 * 2 < 2**15


@pytest.mark.parametrize("family", ["Roberta", "DistilBert", "ModernBert", "Albert"])
def test_other_encoders_train_and_export(family, tmp_path, tiny_encoder, tiny_labels, tiny_recipe):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 40}
    config = getattr(transformers, f"{family}Config")(**sizes, intermediate_size=32, pad_token_id=0)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "encoder")
    transformers.AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path / "encoder")
    folder = train(
        tiny_labels, tmp_path / "m", recipe=tiny_recipe, encoder=tmp_path / "encoder", epochs=1
    )
    assert len(Analyzer.load(folder).classify("the soup " * 80, ["soup"]).opinions) == 80
