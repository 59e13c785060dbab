"""The loss of a batch: each head's negative log-likelihood, summed in a sentence and weighted."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.nn.cooccurrence import identity_adjacency
from aspectra.nn.entities import NO_ENTITY
from aspectra.nn.hier_gcn import hierarchical_loss
from aspectra.nn.network import Network
from aspectra.training.batches import pad, pad_ids, span_mask
from aspectra.training.recipe import Recipe
from aspectra.training.targets import IGNORED, Item


class Objective(nn.Module):
    """A head learns only from the items that label it."""

    def __init__(self, *, network: Network, recipe: Recipe, pad_id: int) -> None:
        super().__init__()
        self.network = network
        self.recipe = recipe
        self.pad_id = pad_id

    def forward(self, batch: Sequence[Item]) -> Tensor:
        device = next(self.parameters()).device
        ids, mask = (each.to(device) for each in pad_ids([i.ids for i in batch], self.pad_id))
        states = self.network.parts["encoder"](ids, mask)
        losses = [*self._tags(batch, states), *self._polarities(batch, states, mask)]
        for scheme in range(len(self.network.schemes)):
            losses += self._categories(batch, states, mask, scheme)
            losses += self._matches(batch, states, scheme)
        loss = torch.stack(losses).sum() / len(batch)
        if self.network.entities and self.recipe.graph.joint:
            loss = loss + self.recipe.graph.loss_weight * self.network.entities.loss()
        return loss

    def _tags(self, batch: Sequence[Item], states: Tensor) -> Iterator[Tensor]:
        labels = [(row, *label) for row, item in enumerate(batch) for label in item.tags]
        if labels:
            rows, tags, weights = zip(*labels, strict=True)
            logits = self.network.parts["tagger"](states[list(rows)])
            target = pad(tags, IGNORED, states.shape[1]).to(states.device)
            loss = functional.cross_entropy(logits.transpose(1, 2), target, reduction="none")
            yield self.recipe.terms.tagger_weight * _weighted(loss.sum(dim=1), weights)

    def _polarities(self, batch: Sequence[Item], states: Tensor, mask: Tensor) -> Iterator[Tensor]:
        labels = [(row, *label) for row, item in enumerate(batch) for label in item.polarities]
        if labels:
            rows, spans, classes = zip(*labels, strict=True)
            entities = None
            if self.network.entities:
                links = torch.tensor([batch[r].links.get(span, NO_ENTITY) for r, span, _ in labels])
                # New texts have terms with no link, so the head must do without one too.
                links[torch.rand(len(links)) < self.recipe.graph.unlinked_share] = NO_ENTITY
                entities = self.network.entities(links.to(states.device))
            logits = self.network.parts["polarity"](
                states[list(rows)], span_mask(spans, states), entities, mask[list(rows)]
            )
            target = torch.tensor(classes, device=states.device)
            loss = functional.cross_entropy(logits, target, reduction="sum")
            yield self.recipe.terms.polarity_weight * loss

    def _categories(
        self, batch: Sequence[Item], states: Tensor, mask: Tensor, scheme: int
    ) -> Iterator[Tensor]:
        labels = [(r, *x[1:]) for r, i in enumerate(batch) for x in i.categories if x[0] == scheme]
        if labels:
            rows, targets, weights = zip(*labels, strict=True)
            queries, adjacency = self.network.scheme(scheme)
            # A user's own categories come with no counts.
            if torch.rand(()) < self.recipe.categories.identity_graph_share:
                adjacency = identity_adjacency(adjacency)
            presence, polarity = self.network.parts["categories"](
                states[list(rows)], queries, adjacency, mask[list(rows)]
            )
            loss = hierarchical_loss(presence, polarity, torch.stack(targets).to(states.device))
            yield self.recipe.categories.weight * _weighted(loss, weights)

    def _matches(self, batch: Sequence[Item], states: Tensor, scheme: int) -> Iterator[Tensor]:
        labels = [(r, *x[1:]) for r, i in enumerate(batch) for x in i.matches if x[0] == scheme]
        if labels:
            rows, spans, own, present = zip(*labels, strict=True)
            queries, _ = self.network.scheme(scheme)
            logits = self.network.parts["match"](
                states[list(rows)], span_mask(spans, states), queries
            )
            # The match is only asked about detected categories. The absent ones, which matter
            # when detection errs, together count as one.
            weight = torch.stack(present).clamp(min=1 / len(queries)).to(states.device)
            loss = functional.binary_cross_entropy_with_logits(
                logits, torch.stack(own).to(states.device), weight, reduction="sum"
            )
            yield self.recipe.terms.match_weight * loss


def _weighted(losses: Tensor, weights: Sequence[float]) -> Tensor:
    return (losses * torch.tensor(weights, device=losses.device)).sum()
