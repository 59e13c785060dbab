"""Fit the probe B, and turn it into a gate that analysis can apply.

"triplets" is AR-BERT's algorithm 1. It judges a link by the entity's neighbours, which two senses
of a word often share. "senses" fits B h to the entity's own vector, and rejects a link when
another sense of the term fits clearly better. docs/ar-bert.md has both methods' figures.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from aspectra.arrays import Int8Rows, unit
from aspectra.model.entity_table import Gate, Link
from aspectra.model.manifest import GateRule
from aspectra.nn.entities.probe import Probe, gate_directions, near_and_far
from aspectra.nn.heads.match import pool_spans
from aspectra.training.data.aligner import Mention
from aspectra.training.data.batches import encode_all, span_mask
from aspectra.training.fit.setup import Setup

_MOST_LINKS = 10_000
_STEPS = 600
_TRIPLETS = 128
_RATE = 1e-3
_PENALTY = 0.01
# These two were chosen on SemEval-2014's validation terms, to reject under 5% of the links.
_RIDGE = 500.0
_SENSES = GateRule(threshold=-0.2, against_rivals=True)


@dataclass(frozen=True)
class FittedGate:
    """A gate, the training mentions whose links it rejects, and its word on validation links."""

    gate: Gate
    rejected: list[Mention]
    validation: list[bool]


def fit_gate(setup: Setup) -> FittedGate:
    """On the encoder and the entity vectors as they are now. Trains the network's probe."""
    knowledge, probe = setup.knowledge, setup.network.parts["probe"]
    assert knowledge is not None
    assert isinstance(probe, Probe)
    table = knowledge.table()
    held_out = [(m, link) for m in setup.validation_mentions if (link := table.link(*m.place))]
    sampled = _sample(knowledge.links)
    mentions, links = zip(*sampled, *held_out, strict=True)
    h, count = _mention_states(setup, mentions), len(sampled)
    rows = torch.tensor([link.row for link in links[:count]])
    z = torch.from_numpy(table.vectors.rows())

    probe.cpu().standardise(h[:count])
    if setup.recipe.graph.gate == "triplets":
        torch.manual_seed(setup.recipe.training.seed)
        directions, rule = fit_triplets(probe, h[:count], rows, z), GateRule(threshold=0)
    else:
        directions, rule = fit_senses(probe, h[:count], rows, z), _SENSES
    gate = Gate(Int8Rows.of(unit(directions.numpy())), rule)
    kept = list(map(gate.keeps, probe.of(h).numpy(), links))
    probe.to(setup.device)
    rejected = [mention for mention, keep in zip(mentions[:count], kept, strict=False) if not keep]
    return FittedGate(gate, rejected, kept[count:])


def _sample(links: Sequence[tuple[Mention, Link]]) -> list[tuple[Mention, Link]]:
    """All the links or, since each costs an encoder pass, those of every nth sentence."""
    stride = math.ceil(len(links) / _MOST_LINKS)
    chosen = set([*dict.fromkeys(mention.item.ids for mention, _ in links)][::stride])
    return [(mention, link) for mention, link in links if mention.item.ids in chosen]


def _mention_states(setup: Setup, mentions: Sequence[Mention]) -> Tensor:
    """The mean state of each mention's tokens: (k, d)."""
    rows = [mention.item.ids for mention in mentions]
    states = [each[None] for each in encode_all(setup.network.parts["encoder"], rows, setup.pad_id)]
    return torch.cat(
        [pool_spans(s, span_mask([m.tokens], s)) for m, s in zip(mentions, states, strict=True)]
    )


def fit_senses(probe: Probe, h: Tensor, rows: Tensor, z: Tensor) -> Tensor:
    """Ridge regression from mentions h (k, d) to their entities `rows` (k,). Returns (N, 100)."""
    directions = z - z.mean(dim=0)
    x, target = probe.standardised(h), directions[rows]
    weight = torch.linalg.solve(x.T @ x + _RIDGE * torch.eye(x.shape[1]), x.T @ target)
    probe.project.weight.copy_(weight.T)
    probe.project.bias.copy_(target.mean(dim=0))
    return directions


def fit_triplets(probe: Probe, h: Tensor, rows: Tensor, z: Tensor) -> Tensor:
    """Algorithm 1, with fresh triplets at every step. Arguments and result as in `fit_senses`."""
    members, owner, counts = rows.unique(return_inverse=True, return_counts=True)
    near, far = near_and_far(z, torch.arange(len(z)), members)
    by_owner, firsts = owner.argsort(stable=True), counts.cumsum(dim=0) - counts

    def mention_of(entities: Tensor) -> Tensor:
        offsets = (torch.rand(len(entities)) * counts[entities]).long()
        return h[by_owner[firsts[entities] + offsets]]

    weight = nn.init.normal_(probe.project.weight, std=0.02).requires_grad_(True)
    optimizer = torch.optim.Adam([weight], lr=_RATE)
    for _ in range(_STEPS):
        i = torch.randint(len(members), (_TRIPLETS,))
        j, k = (side[members[i], torch.randint(side.shape[1], i.shape)] for side in (near, far))
        probe.loss(mention_of(i), mention_of(j), mention_of(k), _PENALTY).backward()
        optimizer.step()
        optimizer.zero_grad()
    weight.requires_grad_(False)
    sums = torch.zeros(len(members), len(weight)).index_add(0, owner, probe.of(h))
    return gate_directions(sums / counts[:, None], near, far)
