import pytest
import torch

from aspectra.nn.heads.hier_gcn import SentenceHierGcn
from aspectra.nn.heads.opinion import OpinionHead, span_means
from aspectra.nn.heads.queries import QueryLayout
from aspectra.nn.heads.space import Places


def test_span_means_by_hand():
    states = torch.arange(12.0).reshape(2, 3, 2)
    rows, first, stop = torch.tensor([[0, 1, 3], [1, 0, 1], [1, 0, 0]]).T
    assert span_means(states, rows, first, stop).tolist() == [[3, 4], [6, 7], [0, 0]]


def test_an_opinion_is_the_same_alone_and_in_a_padded_batch():
    torch.manual_seed(0)
    head, states = (
        OpinionHead(encoder_width=8, space_width=4, dropout=0).eval(),
        torch.randn(2, 9, 8),
    )
    candidates = torch.tensor([[1, 2, 4, 1, 2, 1, 5], [1, 2, 4, 0, 0, 1, 5]])
    together = head(states, candidates, torch.arange(9) < torch.tensor([[9], [6]]))
    candidates[:, 0] = 0
    for ours, alone in zip(together, head(states[1:, :6], candidates), strict=True):
        assert torch.allclose(ours, alone, atol=1e-5)
    # The topic, the aspect's words and the expression's, of which the second has no aspect.
    assert together[1][:, [0, 2, 3]].norm(dim=-1).flatten().tolist() == pytest.approx(
        [1, 1, 1, 1, 0, 1]
    )


def test_hier_gcn_reads_only_a_sentences_own_states():
    torch.manual_seed(0)
    layout = QueryLayout(encoder_width=8, width=4)
    head = SentenceHierGcn(layout=layout, layers=2, narrow=True, residual=True, dropout=0)
    states, scheme = torch.randn(1, 9, 8), (torch.randn(3, layout.size), torch.rand(4, 3, 3))
    inside = head(states, torch.tensor([[0, 2, 5]]), *scheme)
    for ours, alone in zip(
        inside, head(states[:, 2:5], torch.tensor([[0, 0, 3]]), *scheme), strict=True
    ):
        assert torch.allclose(ours, alone, atol=1e-5)


def test_a_place_is_a_sharpened_cosine_and_a_bias():
    places = Places(count=2, width=2, sharpness=10)
    places.set_rows(slice(2), torch.tensor([[3.0, 4.0, 1.0], [0.0, 2.0, 0.0]]))
    assert places(torch.tensor([[1.0, 0.0]]))[0].tolist() == pytest.approx([7, 0])
