import json
import shutil
from itertools import product

import pytest
import torch
import transformers

from aspectra import AspectraError, adapt, train
from aspectra.cli.main import app
from aspectra.training import api
from aspectra.training.adapt.masked_words import MaskedWords
from aspectra.training.data.items import Item
from aspectra.training.fit.encoders import load_encoder
from aspectra.training.recipe import TrainingSettings

from helpers import Notes, write


@pytest.fixture(scope="module")
def with_head(tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("masked")
    markers = {f"{name}_token": f"[{name.upper()}]" for name in ("cls", "sep", "mask")}
    torch.manual_seed(0)
    transformers.BertForMaskedLM.from_pretrained(tiny_encoder).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(tiny_encoder, **markers).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def reviews(tmp_path_factory):
    words = product(["the", "our"], ["pizza", "soup", "staff"], ["great", "bad"], range(1, 12))
    lines = [f"5,{a} {b} was {c}{' today' * n}." for a, b, c, n in words]
    return write(tmp_path_factory.mktemp("reviews") / "r.csv", "\n".join(["stars,review", *lines]))


def test_the_held_out_loss_falls_and_train_takes_the_encoder(
    tmp_path, with_head, reviews, tiny_labels, tiny_recipe, monkeypatch
):
    def faster(**given):
        return TrainingSettings(**given | {"head_rate": 1e-2})

    monkeypatch.setattr(api, "TrainingSettings", faster)
    result = adapt(reviews, tmp_path / "e", encoder=with_head, epochs=6)
    assert (result.reviews, result.held_out) == (125, 7)
    assert result.loss_after < result.loss_before / 2
    assert json.loads((tmp_path / "e" / "adaptation.json").read_text()) == vars(result)
    again = adapt(reviews, tmp_path / "again", encoder=tmp_path / "e")
    assert again.loss_before == pytest.approx(result.loss_after, abs=1e-3)

    notes, recipe = Notes(), write(tmp_path / "r", "adapted = true\n" + tiny_recipe.read_text())
    train(
        tiny_labels, tmp_path / "m", recipe=recipe, encoder=tmp_path / "e", epochs=1, monitor=notes
    )
    assert not notes.warnings


def test_a_pooler_is_kept_and_none_is_made_up(tmp_path, with_head, reviews):
    pooled = shutil.copytree(with_head, tmp_path / "pooled")
    original = transformers.BertForPreTraining.from_pretrained(with_head)
    original.save_pretrained(pooled)
    adapt(reviews, tmp_path / "kept", encoder=pooled)
    kept = transformers.AutoModel.from_pretrained(tmp_path / "kept")
    assert torch.equal(kept.pooler.dense.weight, original.bert.pooler.dense.weight)

    adapt(reviews, tmp_path / "none", encoder=with_head)
    assert load_encoder(str(tmp_path / "none"), tokens=8)[2] == {
        "pooler.dense.weight",
        "pooler.dense.bias",
    }


def test_the_loss_is_that_of_transformers_on_a_seventh_of_the_words(with_head):
    tokenizer = transformers.AutoTokenizer.from_pretrained(with_head)
    ours, theirs = (transformers.BertForMaskedLM.from_pretrained(with_head) for _ in range(2))
    objective = MaskedWords(model=ours, tokenizer=tokenizer).eval()
    batch = [Item((2, *[9] * 100, 3))] * 60
    ids = torch.tensor([item.ids for item in batch])
    torch.manual_seed(0)
    seen, chosen = objective.corrupt(ids, ids > 0)
    assert not chosen[:, [0, -1]].any()
    assert torch.equal(seen[~chosen], ids[~chosen])
    assert chosen.float().mean().item() == pytest.approx(0.15, abs=0.02)
    assert (seen[chosen] == tokenizer.mask_token_id).float().mean() == pytest.approx(0.8, abs=0.04)
    torch.manual_seed(0)
    expected = theirs(seen, labels=ids.masked_fill(~chosen, -100)).loss
    assert objective(batch).item() == pytest.approx(expected.item(), abs=1e-4)


def test_an_encoder_without_a_head_is_refused(tmp_path, tiny_encoder, reviews):
    arguments = ["adapt", reviews, "-o", tmp_path / "e", "--encoder", tiny_encoder]
    with pytest.raises(AspectraError, match="ships no masked-word head"):
        app(list(map(str, arguments)), standalone_mode=False)


def test_mistakes_are_named(tmp_path, with_head, reviews):
    for options, message in [
        ({"limit": 5}, "5 distinct reviews"),
        ({"encoder": "bundled"}, "no masked-word head"),
        ({"epochs": 0}, "epochs"),
        ({"text_column": "reviw"}, "review"),
        ({"output": reviews.parent}, "is not an adapted encoder"),
    ]:
        with pytest.raises(AspectraError, match=message):
            adapt(reviews, **{"output": tmp_path / "e", "encoder": with_head} | options)
