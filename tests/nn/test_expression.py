import math

import pytest
import torch

from aspectra.nn.dropout import ByteDropout
from aspectra.nn.heads.expression import ExpressionPointer, expression_loss


def test_the_loss_sums_the_right_answers_probabilities():
    logits = torch.tensor([[[0.5, 0.1], [0.3, 0.2], [0.2, 0.7]]] * 2).log()
    ends = torch.tensor([[[1, 2], [2, 2]], [[0, 0], [-1, -1]]])
    expected = [-math.log(0.3 * 0.7 + 0.2 * 0.7), -math.log(0.5 * 0.1)]
    assert expression_loss(logits, ends).tolist() == pytest.approx(expected)


def test_each_opinion_has_its_own_answer_and_padding_changes_none():
    torch.manual_seed(0)
    pointer = ExpressionPointer(encoder_width=8, dropout=0.0)
    states, spans = torch.randn(1, 7, 8), torch.eye(7)[[1, 3]]
    rest = (torch.randn(8).expand(2, 8), torch.eye(3)[[0, 0]])
    padded = pointer(states, spans, *rest, (torch.arange(7) < 5).expand(2, 7))
    bare = pointer(states[:, :5], spans[:, :5], *rest)
    assert torch.allclose(padded[:, :5], bare, atol=1e-5)
    assert not torch.allclose(bare[0], bare[1], atol=1e-2)


def test_byte_dropout_drops_its_share_in_every_place_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = ByteDropout(0.25), torch.ones(20_000, 8)
    dropped = dropout(ones)
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([0.25] * 8, abs=0.015)
    assert dropped.max().item() == pytest.approx(4 / 3)
    assert dropout.eval()(ones).equal(ones)
