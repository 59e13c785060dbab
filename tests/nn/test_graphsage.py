import math

import pytest
import torch

from aspectra.nn.entities.embedding import NO_ENTITY, EntityEmbedding
from aspectra.nn.entities.graphsage import Edges, SageLayer, both_ways, walk_loss
from aspectra.nn.entities.probe import Probe, gate_directions, near_and_far
from aspectra.nn.entities.walks import Walker
from aspectra.nn.heads.polarity import PolarityHead
from aspectra.training.entities.prepare import embed_clusters

# Node 0 is joined to 1 with weight 3, and to 2 with weight 1. Node 3 is alone.
STAR = Edges.averaging(*both_ways(torch.tensor([[0, 1], [0, 2]])), torch.tensor([3.0, 1, 3, 1]))


def test_a_layer_joins_a_node_with_its_neighbours_weighted_mean():
    layer = SageLayer(features=1)
    torch.nn.init.constant_(layer.own.weight, 2)
    torch.nn.init.constant_(layer.near.weight, 1)
    x = torch.tensor([[1.0], [4], [8], [5]])
    assert layer(x, STAR)[:, [0, 25]].tolist() == [[2, 5], [8, 1], [16, 1], [10, 0]]
    assert layer(x, STAR.masked(torch.full([4], 0.5)))[0, 25] == 2.5


def test_the_walk_loss_by_hand():
    z = torch.tensor([[1.0, 0], [0.6, 0.8], [-1, 0]])
    loss = walk_loss(z, torch.tensor([0]), torch.tensor([1]), torch.tensor([[2, 1]]))
    assert loss.item() == pytest.approx(sum(math.log(1 + math.exp(x)) for x in (-0.6, -1, 0.6)))


def test_walks_follow_the_weights_and_negatives_the_degrees():
    torch.manual_seed(0)
    walker = Walker(STAR)
    steps = walker.step(torch.zeros(8000, dtype=torch.long))
    assert (steps.bincount() / 8000).tolist() == pytest.approx([0, 0.75, 0.25], abs=0.02)
    start, met, negatives = map(torch.cat, zip(*(walker.sample() for _ in range(9)), strict=True))
    assert (start != met).all()
    assert max(start.max(), met.max(), negatives.max()) == 2
    assert (negatives == 0).float().mean() == pytest.approx(2**0.75 / (2**0.75 + 2), abs=0.02)


def test_clusters_with_heavy_edges_come_out_close():
    torch.manual_seed(0)
    edges = [(a, b, 1.0 if a // 4 == b // 4 else 1e-3) for b in range(12) for a in range(b)]
    z = embed_clusters(12, edges)
    likeness = z @ z.T
    assert z.shape == (12, 50)
    assert likeness[:4, :4].min() > likeness[:4, 4:].max()


def embedding(size, pairs):
    torch.manual_seed(0)
    features = torch.randn(9, 6)[:size]
    return EntityEmbedding(
        cluster_vectors=torch.ones(size, 50),
        features=features,
        members=torch.tensor([0, 1, 2]),
        pairs=torch.tensor(pairs, dtype=torch.long).reshape(-1, 2),
    )


def test_unseen_entities_hear_their_neighbours_and_change_nothing():
    small, large = embedding(3, [[0, 1]]), embedding(5, [[0, 1], [1, 3], [3, 4]])
    assert torch.allclose(large.table()[:3], small.table(), atol=1e-6)
    assert torch.allclose(large(torch.tensor([2, 0])), large.table()[[2, 0]], atol=1e-6)
    assert not large(torch.tensor([NO_ENTITY])).any()
    alone = embedding(5, []).table()
    assert not torch.allclose(large.table()[3], alone[3])
    assert torch.allclose(large.table()[4], alone[4], atol=1e-6)
    assert embedding(5, []).loss() == 0


def test_near_is_the_largest_dot_product_and_never_the_entity_itself():
    angles = torch.tensor([0.0, 0.1, 0.5, 2.0, 3.0, 2.9])
    z = torch.stack([angles.cos(), angles.sin()], dim=1)
    near, far = near_and_far(z, torch.tensor([0, 5]), torch.arange(5))
    assert near.tolist() == [[1, 2], [4, 3]]
    assert far.tolist() == [[4, 3], [0, 1]]
    means = torch.tensor([[0.0], [1], [3], [10], [20]])
    assert gate_directions(means, near, far).tolist() == [[2 - 15], [15 - 0.5]]


def test_the_probes_loss_by_hand():
    probe = Probe(encoder_width=1)
    torch.nn.init.constant_(probe.project.weight, 0.1)  # so (B a) . (B b) = a b
    torch.nn.init.zeros_(probe.project.bias)
    i, j, k = torch.tensor([[[1.0]], [[2]], [[-1]]])
    expected = 1 / (1 + math.exp(1)) - 1 / (1 + math.exp(-2)) + 0.01 * 1
    assert probe.loss(i, j, k, 0.01).item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("conditioned", [False, True])
def test_the_papers_head_makes_an_entity_a_bias_and_the_other_does_not(conditioned):
    torch.manual_seed(0)
    head = PolarityHead(
        encoder_width=4, dropout=0, pairs=True, entities=True, conditioned=conditioned
    )
    states, z = torch.randn(2, 5, 4), torch.randn(1, 100).expand(2, -1)
    effect = head(states, None, z) - head(states, None, 0 * z)
    assert torch.allclose(effect[0], effect[1], atol=1e-6) != conditioned
    padded = torch.cat([states, torch.randn(2, 1, 4)], dim=1)
    mask = (torch.arange(6) < 5).expand(2, -1)
    assert torch.allclose(head(padded, None, z, mask), head(states, None, z), atol=1e-6)
