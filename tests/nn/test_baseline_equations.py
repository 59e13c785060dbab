import math

import pytest
import torch
from torch import tensor
from torch.testing import assert_close

from aspectra.nn.baselines.categories import AddOneDim, Cartesian
from aspectra.nn.baselines.lstm import BiLstm
from aspectra.nn.baselines.sdgcn import AspectConvolution, Sdgcn, position_weights
from aspectra.nn.baselines.tnet import TNet, proximity
from aspectra.training.baselines.tnet_attention import attention_loss

SPAN = tensor([[0.0, 0, 1, 1, 0, 0]])


def tnet(transform="LF", attention=False):
    return TNet(
        encoder_width=6, width=1, transform=transform, attention=attention, entities=True, dropout=0
    )


def test_an_lstm_reads_the_marked_stretch_as_if_it_were_alone():
    lstm, x = BiLstm(inputs=3, width=2), torch.randn(1, 6, 3)
    states, alone = lstm(x, SPAN), x[:, 2:4]
    expected = torch.cat([lstm.ahead(alone)[0], lstm.back(alone.flip(1))[0].flip(1)], dim=-1)
    assert_close(states[:, 2:4], expected)
    assert not states[:, [0, 1, 4, 5]].any()


def test_tnets_proximity_counts_from_the_far_end_and_stops_at_zero():
    assert_close(proximity(SPAN, 2.5), tensor([[0, 0.2, 1, 0.6, 0.2, 0]]))


@pytest.mark.parametrize("transform", ["LF", "AS"])
def test_tnets_transformation(transform):
    net = tnet(transform).requires_grad_(False)
    for parameter in net.parameters():
        parameter.zero_()
    net.fuse.weight[:, 2:] = torch.eye(2)
    h, t = tensor([[[math.log(3), 0]]]), tensor([[[1.0, 0], [0, -1], [9, 9]]])
    # The target's two words get 3/4 and 1/4, and the third is not the target's.
    r = tensor([[[0.75, -0.25]]])
    expected = h + r.relu() if transform == "LF" else (r.tanh() + h) / 2
    assert_close(net.transformed(h, t, tensor([[1.0, 1, 0]])), expected)


def test_sdgcns_position_weights():
    assert_close(position_weights(SPAN, torch.ones(1, 6)), tensor([[4.0, 5, 6, 6, 5, 4]]) / 6)
    far = position_weights(torch.eye(20)[:1], torch.ones(1, 20))
    assert far[0, 10:12].tolist() == [0.5, 0]


def test_an_aspect_hears_the_others_in_its_own_sentence():
    layer = AspectConvolution(size=1).requires_grad_(False)
    for parameter, value in zip(layer.parameters(), (2, 1, 1, -2), strict=True):
        parameter.fill_(value)
    x, sentences = tensor([[1.0], [3], [5]]), tensor([0, 0, 1])
    assert layer(x, sentences[:, None] == sentences).tolist() == [[7], [3 + 1], [3]]
    assert layer(x[:2], None).tolist() == [[7], [4]]


@pytest.mark.parametrize(
    "head",
    [tnet(), tnet("AS", True), Sdgcn(encoder_width=6, width=2, entities=True, dropout=0)],
    ids=["tnet", "tnet-att", "sdgcn"],
)
def test_padding_changes_nothing(head):
    states, entities = torch.randn(1, 6, 6), torch.randn(1, 100)
    padded = head(states, SPAN, entities, tensor([[True] * 5 + [False]]))
    assert_close(padded, head(states[:, :5], SPAN[:, :5], entities))


def test_attention_is_pulled_to_active_words_and_off_misleading_ones():
    loss = attention_loss(tensor([[0.1, 0.2, 0.3, 0.4]]), tensor([[1.0, 1, -1, 0]]))
    assert_close(loss, tensor([0.4**2 + 0.3**2 + 0.3**2]))


def test_the_flat_losses():
    logits = tensor([[[0, 0, math.log(3)], [0, 0, 0]]])
    target = tensor([[[0.0, 0, 1], [0, 0, 0]]])
    sizes = {"width": 2, "categories": 2, "dropout": 0}
    assert_close(Cartesian(**sizes).loss(None, logits, target), -tensor([0.75 / 2**5]).log())
    assert_close(AddOneDim(**sizes).loss(None, logits, target), -tensor([3 / 6 / 4]).log())
