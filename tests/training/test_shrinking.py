"""Cutting a student from its teacher."""

import pytest
import torch
from torch import nn
from transformers import BertConfig, BertModel

from aspectra import AspectraError
from aspectra.nn.encoder import Encoder
from aspectra.training.fit.distillation import unexplained
from aspectra.training.fit.encoders import build_encoder
from aspectra.training.fit.shrinking import keep_units, shrink

SAMPLES = [(1, 4, 5, 2), (1, 6, 7, 8, 2)]


def bert():
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 16}
    config = BertConfig(vocab_size=9, num_hidden_layers=3, **sizes)
    return Encoder(transformer=BertModel(config, add_pooling_layer=False))


def test_a_kept_unit_stands_in_for_its_twin_and_the_bias_for_a_constant():
    up, down = nn.Linear(1, 3), nn.Linear(3, 1)
    down.load_state_dict({"weight": torch.tensor([[2.0, 1, 5]]), "bias": torch.zeros(1)})
    first = up.weight[0].item()
    keep_units(up, down, torch.tensor([[1.0, 1, 4], [-1, -1, 4]]), 1)
    assert up.weight.tolist() == [[first]]
    # The twins' 2 + 1, drawn a hundredth of the way to the kept one's own 2; and 5 times 4.
    assert down.weight.item() == pytest.approx((3 + 0.01 * 2) / 1.01)
    assert down.bias.item() == pytest.approx(20)


def test_the_student_has_the_first_layers_and_can_be_built_from_its_settings():
    encoder = bert()
    second = encoder.transformer.encoder.layer[1].attention.self.key.weight
    shrink(encoder, SAMPLES, layers=2, units=4)
    again = build_encoder(encoder.settings())
    again.load_state_dict(encoder.transformer.state_dict())
    assert len(again.encoder.layer) == 2
    assert again.encoder.layer[1].intermediate.dense.out_features == 4
    assert torch.equal(again.encoder.layer[1].attention.self.key.weight, second)


@pytest.mark.parametrize(("layers", "units"), [(4, None), (2, 17)])
def test_a_student_cannot_be_larger(layers, units):
    with pytest.raises(AspectraError, match="3 layers of 16 units"):
        shrink(bert(), SAMPLES, layers=layers, units=units)


def test_errors_in_states_count_in_units_of_the_teachers_variance():
    target = torch.tensor([[1.0, 2], [-1, -2]])  # variances of 1 and 4
    assert unexplained(target + torch.tensor([[3.0, 0], [0, 1]]), target) == (9 + 1) / 5
