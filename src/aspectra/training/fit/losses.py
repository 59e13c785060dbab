"""The loss of a batch: each head's negative log-likelihood, summed in a sentence and weighted."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from aspectra.nn.entities.embedding import NO_ENTITY, EntityEmbedding
from aspectra.nn.heads.cooccurrence import identity_adjacency
from aspectra.nn.heads.expression import expression_loss
from aspectra.nn.heads.hier_gcn import hierarchical_loss
from aspectra.training.augment.made_up_categories import Topics
from aspectra.training.data.batches import category_targets, pad, pad_ids, span_mask
from aspectra.training.data.items import IGNORED, Item, Tags
from aspectra.training.fit.setup import Setup


class Objective(nn.Module):
    """A head learns only from the items that label it."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.network = setup.network
        self.recipe = setup.recipe
        self._pad_id = setup.base.pad_id
        self._segmenter = setup.base.segmenter
        self._described = [c.description for s in setup.schemes[:1] for c in s.categories]
        self._topics = None
        if self.recipe.categories.topic_share and "describer" in self.network.parts:
            self._topics = Topics(remark for item in setup.items for remark in item.remarks)

    def forward(self, batch: Sequence[Item]) -> Tensor:
        device = next(self.parameters()).device
        ids, mask = (each.to(device) for each in pad_ids([i.ids for i in batch], self._pad_id))
        states = self.network.parts["encoder"](ids, mask)
        loss = torch.stack(self._losses(batch, states, mask)).sum() / len(batch)
        if isinstance(self.network.entities, EntityEmbedding) and self.recipe.graph.joint:
            loss = loss + self.recipe.graph.loss_weight * self.network.entities.loss()
        return loss

    def _losses(self, batch: Sequence[Item], states: Tensor, mask: Tensor) -> list[Tensor]:
        losses = [*self._term_tags(batch, states), *self._polarities(batch, states, mask)]
        for scheme in range(len(self.network.schemes)):
            for variant in (False, True):
                losses += self._categories(batch, states, mask, scheme, variant)
            losses += self._matches(batch, states, scheme)
        losses += self._expressions(batch, states, mask)
        if self._topics and torch.rand(()) < self.recipe.categories.topic_share:
            losses += self._questions(batch, states, mask, self._topics)
        return losses

    def _term_tags(self, batch: Sequence[Item], states: Tensor) -> Iterator[Tensor]:
        weight = self.recipe.terms.tagger_weight
        return self._tags("tagger", [item.tags for item in batch], states, weight)

    def _tags(
        self, head: str, by_row: Sequence[Sequence[Tags]], states: Tensor, weight: float
    ) -> Iterator[Tensor]:
        labels = [(row, *label) for row, own in enumerate(by_row) for label in own]
        if labels:
            rows, tags, weights, outputs = zip(*labels, strict=True)
            logits = self.network.parts[head](states[list(rows)], outputs)
            target = pad(tags, IGNORED, states.shape[1]).to(states.device)
            loss = functional.cross_entropy(logits.transpose(1, 2), target, reduction="none")
            yield weight * weighted(loss.sum(dim=1), weights)

    def _polarities(self, batch: Sequence[Item], states: Tensor, mask: Tensor) -> Iterator[Tensor]:
        labels = [(row, *label) for row, item in enumerate(batch) for label in item.polarities]
        if labels:
            rows, spans, classes = zip(*labels, strict=True)
            owners = torch.tensor(rows, device=states.device)
            together = owners[:, None] == owners
            entities = self._entities([batch[row].links.get(span) for row, span, _ in labels])
            logits = self.network.parts["polarity"](
                states[list(rows)], span_mask(spans, states), entities, mask[list(rows)], together
            )
            target = torch.tensor(classes, device=states.device)
            loss = functional.cross_entropy(logits, target, reduction="sum")
            yield self.recipe.terms.polarity_weight * loss

    def _entities(self, rows: Sequence[int | None]) -> Tensor | None:
        if not self.network.entities:
            return None
        links = torch.tensor([NO_ENTITY if row is None else row for row in rows])
        # New texts have terms with no link, so the head must do without one too.
        links[torch.rand(len(links)) < self.recipe.graph.unlinked_share] = NO_ENTITY
        vectors: Tensor = self.network.entities(links.to(next(self.parameters()).device))
        return vectors

    def _categories(
        self, batch: Sequence[Item], states: Tensor, mask: Tensor, scheme: int, variant: bool
    ) -> Iterator[Tensor]:
        labels = [
            (row, label, label.weight)
            for row, item in enumerate(batch)
            for label in item.categories
            if (label.scheme, label.variant) == (scheme, variant)
        ]
        if labels:
            rows, targets, weights = zip(*labels, strict=True)
            queries, adjacency = self.network.scheme(scheme, variant=variant)
            # A user's own categories come with no counts.
            if torch.rand(()) < self.recipe.categories.identity_graph_share:
                adjacency = identity_adjacency(adjacency)
            head: Any = self.network.parts["categories"]
            presence, polarity = head(states[list(rows)], queries, adjacency, mask[list(rows)])
            target = category_targets(targets, len(queries)).to(states.device)
            if "judge" in self.network.parts and target.any():
                polarity = self._judged([batch[row] for row in rows], target)
            loss = head.loss(presence, polarity, target)
            yield self.recipe.categories.weight * weighted(loss, weights)

    def _judged(self, items: Sequence[Item], target: Tensor) -> Tensor:
        """The pipeline's polarity logits, which it is asked for only on the labelled categories."""
        places = target.sum(dim=-1).nonzero()
        pairs = [self._segmenter.pair_with(items[i].ids, self._described[j]) for i, j in places]
        inputs = (each.to(target.device) for each in pad_ids(pairs, self._pad_id))
        logits = self.network.parts["judge"](*inputs).to(target.dtype)
        return torch.zeros_like(target).index_put(tuple(places.T), logits)

    def _matches(self, batch: Sequence[Item], states: Tensor, scheme: int) -> Iterator[Tensor]:
        labels = [(r, *x[1:]) for r, i in enumerate(batch) for x in i.matches if x.scheme == scheme]
        if labels:
            rows, spans, own, present = zip(*labels, strict=True)
            queries, _ = self.network.scheme(scheme)
            marks = ([_marked(each, len(queries)) for each in side] for side in (own, present))
            yield self._match_loss(states[list(rows)], spans, queries, *marks)

    def _match_loss(
        self,
        states: Tensor,
        spans: Sequence[range],
        queries: Tensor,
        own: Sequence[Tensor],
        present: Sequence[Tensor],
    ) -> Tensor:
        logits = self.network.parts["match"](states, span_mask(spans, states), queries)
        # The match is only asked about detected categories. The absent ones, which matter
        # when detection errs, together count as one.
        weight = torch.stack([*present]).clamp(min=1 / len(queries)).to(states.device)
        loss = functional.binary_cross_entropy_with_logits(
            logits, torch.stack([*own]).to(states.device), weight, reduction="sum"
        )
        return self.recipe.terms.match_weight * loss

    def _expressions(self, batch: Sequence[Item], states: Tensor, mask: Tensor) -> Iterator[Tensor]:
        labels = [(r, *each) for r, item in enumerate(batch) for each in item.expressions.items()]
        if labels and "expression" in self.network.parts:
            rows, asked, answers = zip(*labels, strict=True)
            width = states.shape[-1]
            # The expression has no say in where a category looks.
            with torch.no_grad():
                queries = [self.network.scheme(i)[0] for i in range(len(self.network.schemes))]
            keys = [
                queries[a.category[0]][a.category[1], :width]
                if a.category
                else states.new_zeros(width)
                for a in asked
            ]
            logits = self.network.parts["expression"](
                states[list(rows)],
                span_mask([each.term for each in asked], states),
                torch.stack(keys),
                torch.eye(3, device=states.device)[[each.polarity for each in asked]],
                mask[list(rows)],
            )
            ends = pad_sequence([*map(torch.tensor, answers)], batch_first=True, padding_value=-1)
            loss = expression_loss(logits, ends.to(states.device))
            yield self.recipe.terms.expression_weight * loss.sum()

    def _questions(
        self, batch: Sequence[Item], states: Tensor, mask: Tensor, topics: Topics
    ) -> Iterator[Tensor]:
        """Ask the batch about made-up categories, which like a user's have only a description."""
        chance = random.Random(int(torch.randint(2**31, ())))
        rows = [row for row, item in enumerate(batch) if item.remarks]
        if not rows:
            return
        remarks = [chance.choice(batch[row].remarks) for row in rows]
        questions = topics.ask(remarks, chance)
        target = torch.zeros(len(rows), len(questions), 3)
        known = torch.ones(len(rows), len(questions))
        covered: dict[tuple[int, range], Tensor] = {}
        for i, remark in enumerate(remarks):
            for j, question in enumerate(questions):
                statements = question.statements_in(remark)
                if statements is None:
                    known[i, j] = 0
                for statement in statements or ():
                    target[i, j, statement.polarity] = 1
                    if statement.tokens:
                        own = covered.setdefault((i, statement.tokens), torch.zeros(len(questions)))
                        own[j] = 1
        target /= target.sum(dim=-1, keepdim=True).clamp(min=1)

        worded = pad_ids([self._segmenter.ids(q.wording) for q in questions], self._pad_id)
        queries = self.network.describe(*(each.to(states.device) for each in worded))
        adjacency = identity_adjacency(states.new_empty(4, len(queries), len(queries)))
        presence, polarity = self.network.parts["categories"](
            states[rows], queries, adjacency, mask[rows]
        )
        device = states.device
        loss = hierarchical_loss(presence, polarity, target.to(device), known.to(device))
        yield self.recipe.categories.weight * loss.sum()
        if covered and "match" in self.network.parts:
            places, spans = zip(*covered, strict=True)
            present = [target[i].sum(dim=-1) for i in places]
            chosen = states[[rows[i] for i in places]]
            yield self._match_loss(chosen, spans, queries, [*covered.values()], present)


def weighted(losses: Tensor, weights: Sequence[float]) -> Tensor:
    return (losses * torch.tensor(weights, device=losses.device)).sum()


def _marked(rows: list[int], size: int) -> Tensor:
    return torch.zeros(size).index_fill(0, torch.tensor(rows, dtype=torch.long), 1)
