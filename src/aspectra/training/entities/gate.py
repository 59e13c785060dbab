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
from aspectra.monitor import Monitor
from aspectra.nn.entities.probe import Probe, gate_directions, near_and_far
from aspectra.training.data.batches import encode_all
from aspectra.training.data.items import Item
from aspectra.training.entities.prepare import Knowledge, Linked
from aspectra.training.fit.start import Base
from aspectra.training.recipe import Recipe

_MOST_HELD_OUT = 1000
_STEPS = 600
_TRIPLETS = 128
_RATE = 1e-3
_PENALTY = 0.01
# These two were chosen on SemEval-2014's validation terms, to reject under 5% of the links.
_RIDGE = 500.0
_SENSES = GateRule(threshold=-0.2, against_rivals=True)


@dataclass(frozen=True)
class FittedGate:
    """A gate, the training links that it rejects, and its word on the validation links."""

    gate: Gate
    rejected: list[Linked]
    validation: list[bool]


def gate_rule(recipe: Recipe) -> GateRule:
    return GateRule(threshold=0) if recipe.graph.gate == "triplets" else _SENSES


def gate_training_links(
    recipe: Recipe, base: Base, knowledge: Knowledge, items: Sequence[Item], monitor: Monitor
) -> list[bool]:
    """The links that the starting encoder rejects stay out of the whole run."""
    probe = Probe(encoder_width=base.encoder.width).requires_grad_(False)
    nn.init.zeros_(probe.project.bias)
    fitted = fit_gate(recipe, base, knowledge, probe)
    by_ids = {item.ids: item for item in items}
    for link in fitted.rejected:
        by_ids[link.ids].links.pop(link.tokens, None)
    monitor.note(f"The gate rejects {len(fitted.rejected):,} of the training links.")
    return fitted.validation


def fit_gate(recipe: Recipe, base: Base, knowledge: Knowledge, probe: Probe) -> FittedGate:
    """On the encoder and the entity vectors as they are now. Trains the probe."""
    sampled = _sample(knowledge.links, recipe.graph.gate_links)
    links, count = [*sampled, *_sample(knowledge.held_out, _MOST_HELD_OUT)], len(sampled)
    h, rows = _mention_states(base, links), torch.tensor([link.row for link in sampled])
    z = torch.from_numpy(knowledge.table().vectors.rows())

    device = probe.project.weight.device
    probe.cpu().standardise(h[:count])
    torch.manual_seed(recipe.training.seed)
    fit = fit_triplets if recipe.graph.gate == "triplets" else fit_senses
    gate = Gate(Int8Rows.of(unit(fit(probe, h[:count], rows, z).numpy())), gate_rule(recipe))
    kept = list(map(gate.keeps, probe.of(h).numpy(), (Link(x.row, x.rivals) for x in links)))
    probe.to(device)
    rejected = [link for link, keep in zip(sampled, kept, strict=False) if not keep]
    return FittedGate(gate, rejected, kept[count:])


def _sample(links: Sequence[Linked], most: int) -> list[Linked]:
    """All the links or, since each costs an encoder pass, those of every nth pass."""
    stride = max(1, math.ceil(len(links) / most))
    chosen = set([*dict.fromkeys(link.ids for link in links)][::stride])
    return [link for link in links if link.ids in chosen]


def _mention_states(base: Base, links: Sequence[Linked]) -> Tensor:
    """The mean state of each mention's tokens: (k, d)."""
    states = encode_all(base.encoder, [link.ids for link in links], base.pad_id)
    return torch.stack(
        [
            own[x.tokens.start : x.tokens.stop].mean(dim=0)
            for x, own in zip(links, states, strict=True)
        ]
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
