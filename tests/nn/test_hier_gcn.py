import math

import numpy as np
import pytest
import torch

from aspectra.corpora.benchmarks import load_corpus
from aspectra.evaluation.protocols import gold_category_items
from aspectra.nn.heads.cooccurrence import count_adjacency
from aspectra.nn.heads.hier_gcn import HierGcn, attention_pool, hierarchical_loss
from aspectra.nn.heads.match import pool_spans
from aspectra.nn.heads.queries import QueryLayout
from aspectra.opinions import POLARITIES

NEGATIVE, NEUTRAL, POSITIVE = torch.eye(3)
ABSENT = torch.zeros(3)


def targets(*sentences):
    return torch.stack([torch.stack(sentence) for sentence in sentences])


def test_adjacency_by_hand():
    # Category 0 is in three sentences, 1 in two, both in two; 2 never occurs.
    graphs = count_adjacency(
        targets(
            [POSITIVE, NEGATIVE, ABSENT], [POSITIVE, POSITIVE, ABSENT], [NEUTRAL, ABSENT, ABSENT]
        )
    )
    expected = [
        [[1, 2 / 3, 0], [2 / 4, 1, 0], [0, 0, 1]],
        [[1, 0, 0], [1 / 4, 1, 0], [0, 0, 1]],
        [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        [[1, 2 / 3, 0], [1 / 4, 1, 0], [0, 0, 1]],
    ]
    torch.testing.assert_close(graphs, torch.tensor(expected))


def test_adjacency_of_restaurant_16(benchmarks):
    examples = load_corpus("semeval-2016-restaurants", split="train").examples
    labels = [dict(gold_category_items(example)) for example in examples]
    rows = [
        [
            torch.eye(3)[POLARITIES.index(found[name])] if name in found else ABSENT
            for name in ("FOOD#QUALITY", "SERVICE#GENERAL")
        ]
        for found in labels
    ]
    graphs = count_adjacency(targets(*rows))
    assert graphs[0, 0, 1].item() == pytest.approx(98 / 413)
    assert graphs[0, 1, 0].item() == pytest.approx(98 / 657)
    assert graphs[1, 0, 1].item() == pytest.approx(16 / 413)


def test_attention_pooling_by_hand_ignores_padding():
    states = torch.tensor([[[1.0, 0.0], [0.0, 1.0], [9.0, 9.0]]])
    keys = torch.tensor([[math.log(3), 0.0], [0.0, 0.0]])
    pooled = attention_pool(states, keys, torch.tensor([[True, True, False]]))
    torch.testing.assert_close(pooled, torch.tensor([[[0.75, 0.25], [0.5, 0.5]]]))


def test_span_pooling_by_hand():
    states = torch.tensor([[[2.0], [4.0], [9.0]]])
    assert pool_spans(states, torch.tensor([[1.0, 1, 0], [0, 0, 1]])).tolist() == [[3.0], [9.0]]


def test_loss_by_hand_charges_polarity_only_for_present_categories():
    presence = torch.tensor([[math.log(3), 0.0]])
    polarity = torch.tensor([[[0.0, 0.0, math.log(2)], [50.0, 0.0, 0.0]]])
    loss = hierarchical_loss(presence, polarity, targets([POSITIVE, ABSENT]))
    assert loss.item() == pytest.approx(-math.log(0.75) - math.log(0.5) - math.log(0.5))


@pytest.mark.parametrize("residual", [False, True])
def test_forward_equals_the_papers_equations_with_nodes_as_columns(residual):
    torch.manual_seed(0)
    d, m = 4, 3
    layout = QueryLayout(encoder_width=d, width=d)
    head = HierGcn(layout=layout, layers=2, narrow=False, residual=residual, dropout=0).double()
    states, queries = torch.randn(1, 5, d).double(), torch.randn(m, layout.size).double()
    adjacency = torch.rand(4, m, m).double()
    weights = {name: tensor.numpy() for name, tensor in head.state_dict().items()}

    def linear(name, x):
        return weights[f"{name}.weight"] @ x + weights[f"{name}.bias"][:, None]

    def gelu(x):
        return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2

    def norm(update, before):
        x = update + before * residual
        return (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + 1e-5)

    h, q = states[0].numpy().T, queries.numpy()
    transition = [graph.T for graph in adjacency.numpy()]
    attention = np.exp(q[:, :d] @ h)
    x = h @ (attention / attention.sum(axis=1, keepdims=True)).T
    s = np.tanh(linear("pooler", h[:, :1])).repeat(m, axis=1)
    for layer in ("layers.0", "layers.1"):
        x = norm(gelu(linear(f"{layer}.category", x @ transition[0])), x)
        fused = np.tanh(linear(f"{layer}.fuse", np.vstack([x, s])))
        spread = [
            gelu(linear(f"{layer}.sentiment.{i}", fused @ transition[1 + i])) for i in range(3)
        ]
        s = norm(np.max([np.tanh(linear(f"{layer}.dense", each)) for each in spread], axis=0), s)

    presence, polarity = head(states, queries, adjacency)
    np.testing.assert_allclose(presence[0].detach(), np.diag(q[:, d : 2 * d] @ x) + q[:, -1])
    np.testing.assert_allclose(polarity[0].detach(), linear("polarity", s).T)
