import math

import pytest
import torch

from aspectra.nn.entities.embedding import EntityEmbedding
from aspectra.nn.entities.graphsage import Edges
from aspectra.nn.explainers.concepts import (
    ConceptExplainer,
    concept_shares,
    joint_loss,
    starting_concepts,
)
from aspectra.nn.explainers.opinion_features import nearness
from aspectra.nn.explainers.pg_explainer import (
    PgExplainer,
    Trees,
    mask_cost,
    masked_vectors,
    unroll,
)
from aspectra.nn.heads.polarity import PolarityHead
from aspectra.training.explainers.related_entities import explanation_edges, masks


def test_concept_shares_by_hand():
    products = torch.tensor([[[2.0, 5], [1, 1], [9, 9]]])
    cosines = torch.tensor([[[0.9, 0.2], [0.4, 0.5], [0.9, 0.9]]])
    shares = concept_shares(products, cosines, torch.tensor([[1.0, 1, 0]]))
    assert shares[0].tolist() == pytest.approx([3 / 4.001, 1 / 4.001])


def concept_explainer(concepts):
    head = PolarityHead(encoder_width=2, dropout=0, pairs=False, entities=False, conditioned=False)
    return ConceptExplainer(head=head, centre=torch.zeros(2), concepts=concepts)


def test_the_regulariser_by_hand():
    explainer = concept_explainer(torch.tensor([[2.0, 0], [0.6, 0.8]]))
    states, words = torch.tensor([[[3.0, 0], [0, 1], [7, 7]]]), torch.tensor([[1.0, 1, 0]])
    closeness, overlap = (1 + 0 + 0.6 + 0.8) / 4, 2 * 0.6 / 4
    assert explainer.regulariser(states, words).item() == pytest.approx(0.1 * (overlap - closeness))


def test_two_terms_of_a_sentence_score_its_words_differently():
    torch.manual_seed(0)
    explainer, states = concept_explainer(torch.eye(2)), torch.randn(1, 6, 2)
    scores, _, _ = explainer(states, torch.eye(6)[[1, 4]], torch.ones(2, 6), torch.zeros(2, 100))
    assert not torch.allclose(scores[0], scores[1], atol=1e-3)


def test_concepts_start_close_to_tokens():
    torch.manual_seed(0)
    tokens = torch.eye(50)[:3].repeat(40, 1) + 0.02 * torch.randn(120, 50)
    assert (starting_concepts(tokens) @ tokens.T).amax(dim=1).min() > 0.3


def test_nearness_by_hand():
    found = nearness(torch.tensor([[0.0, 2, 0, 0]]))[0]
    assert found[:, 0].tolist() == [0, 1, 0, 0]
    assert found[:, 1].tolist() == pytest.approx([0, 0, math.exp(-1), math.exp(-2)])
    assert found[:, 4].tolist() == pytest.approx([math.exp(-1 / 3), 0, 0, 0])


def test_the_joint_loss_cannot_be_lowered_by_calling_a_mode_unimportant():
    significance = torch.zeros(1, 2, requires_grad=True)
    loss = joint_loss(torch.tensor([[10.0, 4]]), significance, torch.tensor([[1.0, 0]]))
    assert loss.item() == pytest.approx(0.5 * 10 + 0.5 * 4 + 2 * math.log(2))
    loss.backward()
    assert significance.grad.tolist() == [[-0.5, 0.5]]


@pytest.fixture
def embedding():
    """0 - 1 - 2 - 3 and 0 - 4 are training entities. 5 is unseen, next to 1, and 6 is alone."""
    torch.manual_seed(0)
    return EntityEmbedding(
        cluster_vectors=torch.randn(7, 50),
        features=torch.randn(7, 6),
        members=torch.arange(5),
        pairs=torch.tensor([[0, 1], [1, 2], [2, 3], [0, 4], [1, 5]]),
    )


def test_a_tree_gives_its_root_the_vector_that_the_graph_does(embedding):
    trees = unroll(embedding.edges, torch.arange(7))
    z = masked_vectors(embedding, trees, torch.ones(len(trees.root)))
    assert torch.allclose(z, embedding.table(), atol=1e-6)
    assert set(trees.rows[7:][trees.root == 0].tolist()) == {0, 1, 2, 4}


def test_an_edge_scores_the_same_in_both_directions(embedding):
    trees = unroll(embedding.edges, torch.tensor([0]))
    scores = PgExplainer(z=embedding.table())(trees).tolist()
    by_edge = dict(
        zip(zip(*(end.tolist() for end in trees.ends), strict=True), scores, strict=True)
    )
    assert by_edge[0, 1] == pytest.approx(by_edge[1, 0], abs=1e-6)


def test_the_cost_of_a_mask_by_hand():
    trees = Trees(torch.arange(15), Edges(*torch.zeros(3, 14)), torch.zeros(14, dtype=torch.long))
    assert mask_cost(trees, torch.full([14], 0.5)).item() == pytest.approx(0.05 * 2 + math.log(2))


def test_an_explanation_is_connected_and_removing_it_removes_its_nodes(embedding):
    trees = unroll(embedding.edges, torch.tensor([0]))
    edges = list(zip(*(end.tolist() for end in trees.ends), strict=True))
    scores = torch.tensor([{(1, 0): 0.25, (2, 1): 1, (4, 0): 0.5}.get(e, 1.0) for e in edges])
    assert list(explanation_edges(trees, scores)[0].items()) == [
        ((4, 0), 0.5),
        ((1, 0), 0.25),
        ((2, 1), 0.25),
    ]
    kept, left = masks(trees, {0: {(1, 0): 0.25}})
    assert {e for e, on in zip(edges, kept, strict=True) if on} == {(1, 0), (0, 1)}
    assert {e for e, on in zip(edges, left, strict=True) if on} == {(4, 0), (0, 4)}
