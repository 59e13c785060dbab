"""The loss of a batch, for a model whose unit is the opinion."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from aspectra.analysis.readings import LINK, NO_CATEGORY, REQUEST
from aspectra.nn.heads.hier_gcn import hierarchical_loss
from aspectra.nn.network import Network
from aspectra.training.data.batches import category_targets, pad_ids
from aspectra.training.data.items import IGNORED, UNFILED, Categories, Item
from aspectra.training.fit.answers import Answers, Layout, Reader
from aspectra.training.fit.codebooks import Codebooks
from aspectra.training.fit.distillation import Distillation
from aspectra.training.fit.losses import Objective, weighted
from aspectra.training.fit.phrases import Phrases
from aspectra.training.fit.retention import Retention
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.space import Space

# A candidate that only stands in for an opinion, such as its term alone, counts for this much.
_STAND_IN = 0.3
_TOPIC_VECTOR_WEIGHT = 5.0
# This share of a topic's target is spread over its like, by a softmax of this sharpness.
_SPREAD, _SPREAD_SHARPNESS = 0.2, 20.0
# Where labels have no expressions, an opinion that was found may be one that they leave out.
_UNLABELLED_CHANCE = 0.2
_TINY = 1e-6


class OpinionObjective(Objective):
    def __init__(self, setup: Setup, space: Space, teacher: Network | None) -> None:
        super().__init__(setup)
        subjects, topics = setup.prepared.subjects, setup.network.topics
        assert subjects is not None
        assert topics is not None
        filings = [scheme.filing for scheme in setup.schemes if scheme.filing]
        self._reader, self._weights = Reader(setup.network, filings), setup.recipe.opinions
        # Hier-GCN is not trained for a scheme under which it will never be asked.
        tuned = setup.recipe.categories.tune_threshold
        self._uses_sentences = [tuned or filing.reads_sentences for filing in filings]
        self._phrases = Phrases(setup, space) if self._weights.phrase_weight else None
        self._codebooks = Codebooks(subjects, space, setup.device) if subjects.themes else None
        self._distillation, self._imitating = None, False
        if teacher or setup.inheritance:
            self._distillation = Distillation(setup, self._reader, teacher)
        self._retention = Retention(setup, self._reader) if setup.elder else None

        self._spelt = space.of_phrases(list(subjects.spellings))
        self._topic_targets = (_SPREAD_SHARPNESS * self._spelt @ topics.described.T).softmax(dim=1)
        known = {
            row: subjects.headings[s]
            for s, row in subjects.spellings.items()
            if s in subjects.headings
        }
        self._topic_targets[[*known]] *= _SPREAD
        self._topic_targets[[*known], [*known.values()]] += 1 - _SPREAD

    def before_step(self, step: int, total: int) -> None:
        self._imitating = step < self.recipe.distil.imitation * total

    def _losses(self, batch: Sequence[Item], states: Tensor, mask: Tensor) -> list[Tensor]:
        layout, weights = Layout(batch, states.device), self._weights
        ids = pad_ids([item.ids for item in batch], self._pad_id)[0].to(states.device)
        if self._distillation and self._imitating:
            return self._distillation.imitation(layout, ids, states, mask)
        marked = [item.expression_tags for item in batch]
        losses = [
            *self._term_tags(batch, states),
            *self._tags("expression_tagger", marked, states, weights.expression_weight),
            *self._terms(batch, states),
            *self._labelled(batch, states, mask),
            *self._sentences(batch, states),
            *self._found(batch, layout, states, mask),
        ]
        if self._phrases:
            losses.append(weights.phrase_weight * self._phrases.loss(batch, states))
        if self._retention:
            losses += self._retention.losses(batch, states)
        if self._distillation:
            losses += self._distillation.losses(batch, layout, ids, states, mask)
        return losses

    def _terms(self, batch: Sequence[Item], states: Tensor) -> Iterator[Tensor]:
        if len(terms := _labelled_terms(batch).to(states.device)):
            entities = self._entities(
                [item.links.get(t) for item in batch for t, _ in item.polarities]
            )
            logits = self._reader.term_polarity(states, terms[:, :3], entities)
            loss = functional.cross_entropy(logits, terms[:, 3], reduction="sum")
            yield self.recipe.terms.polarity_weight * loss

    def _labelled(self, batch: Sequence[Item], states: Tensor, mask: Tensor) -> Iterator[Tensor]:
        """The candidates that the labels place."""
        listed = [(row, each) for row, item in enumerate(batch) for each in item.candidates]
        if not listed:
            return
        table = torch.tensor([(row, *c.spans, *c[1:6]) for row, c in listed], device=states.device)
        link, polarity, request, topic, kind = table[:, 7:].T
        answers, weights = self._reader.opinions(states, table[:, :7], mask), self._weights
        logits = answers.logits
        share = torch.where((link == 1) & (table[:, 2] > 0), 1.0, _STAND_IN)
        yield weights.link_weight * _binary(logits[:, LINK], link).sum()
        each = weights.request_weight * _binary(logits[:, REQUEST], request)
        each += weights.polarity_weight * functional.cross_entropy(
            logits[:, :LINK], polarity, reduction="none"
        )
        yield (share * each).sum()

        if len(rows := (topic != IGNORED).nonzero()[:, 0]):
            some, target = answers.at(rows), self._topic_targets[topic[rows]]
            spelt = self._spelt[topic[rows]]
            each = functional.cross_entropy(self._reader.topics(some), target, reduction="none")
            each = each + _TOPIC_VECTOR_WEIGHT * (1 - (some.vectors[:, 0] * spelt).sum(dim=-1))
            each = weights.topic_weight * each
            if self._codebooks:
                kinds, none = kind[rows], some.logits[:, NO_CATEGORY]
                filed = self._codebooks.loss(some.vectors[:, 1], none, kinds.clamp(min=0), spelt)
                each = each + weights.codebook_weight * filed * (kinds != IGNORED)
            yield (share[rows] * each).sum()

        starts = [each.start for each in self.network.scheme_rows]
        filed_as = [
            (
                i,
                scheme,
                self.network.scheme_rows[-1].stop if row == UNFILED else starts[scheme] + row,
                weight,
            )
            for i, (_, candidate) in enumerate(listed)
            for scheme, row, weight in candidate.categories
        ]
        if filed_as:
            rows, schemes, target = torch.tensor([x[:3] for x in filed_as], device=states.device).T
            logits = self._reader.categories(answers.at(rows), schemes)
            each = share[rows] * functional.cross_entropy(logits, target, reduction="none")
            yield weights.category_weight * weighted(each, [x[3] for x in filed_as])

    def _sentences(self, batch: Sequence[Item], states: Tensor) -> Iterator[Tensor]:
        listed = [
            (row, label)
            for row, item in enumerate(batch)
            for label in item.categories
            if self._uses_sentences[label.scheme]
        ]
        kinds = [(label.scheme, label.variant) for _, label in listed]
        for chosen, presence, polarity, real in self._reader.sentences(
            states, _scopes(listed, states), kinds
        ):
            labels = [listed[i][1] for i in chosen]
            target = category_targets(labels, presence.shape[1]).to(states.device)
            loss = hierarchical_loss(presence, polarity, target, real)
            yield self.recipe.categories.weight * weighted(loss, [x.weight for x in labels])

    def _found(
        self, batch: Sequence[Item], layout: Layout, states: Tensor, mask: Tensor
    ) -> Iterator[Tensor]:
        """Labels with no expressions are shared out among the opinions that the network finds."""
        loose = [
            (row, label)
            for row, item in enumerate(batch)
            for label in item.categories
            if not (label.anchored or label.variant)
        ]
        bare_terms = _labelled_terms(batch, without_expressions=True).to(states.device)
        if not (loose or len(bare_terms)):
            return
        parts = self.network.parts
        found = layout.candidates(parts["tagger"](states), parts["expression_tagger"](states))
        wanted = torch.zeros(len(batch), dtype=torch.bool, device=states.device)
        wanted[[row for row, _ in loose]] = True
        wanted[bare_terms[:, 0]] = True
        if not len(found := found[wanted[found[:, 0]]]):
            return
        answers = self._reader.opinions(states, found, mask)
        share = answers.logits[:, LINK].detach().sigmoid() * torch.where(
            found[:, 2] > 0, 1, _STAND_IN
        )
        share = torch.where((found[:, 2] > 0) | (found[:, 4] > 0), share, _TINY**0.25)

        polarity = torch.full(states.shape[:2], IGNORED, device=states.device)
        polarity[bare_terms[:, 0], bare_terms[:, 1]] = bare_terms[:, 3]
        target = polarity[found[:, 0], found[:, 3]]
        each = functional.cross_entropy(answers.logits[:, :LINK], target, reduction="none")
        yield self._weights.polarity_weight * (share * each * (found[:, 2] > 0)).sum()
        if loose:
            yield self._weights.category_weight * self._shared_out(loose, found, answers, share)

    def _shared_out(
        self,
        loose: Sequence[tuple[int, Categories]],
        found: Tensor,
        answers: Answers,
        share: Tensor,
    ) -> Tensor:
        """Each opinion should be one of its text's labels, and each label some opinion."""
        scopes, rows = _scopes(loose, found), self.network.scheme_rows
        inside = scopes[:, :1] == found[:, 0]
        inside &= (scopes[:, 1:2] <= found[:, 5]) & (found[:, 5] < scopes[:, 2:])
        owner, member = inside.nonzero().T
        shifted = [
            label._replace(present=[(rows[label.scheme].start + c, p) for c, p in label.present])
            for _, label in loose
        ]
        present = category_targets(shifted, rows[-1].stop).to(found.device) > 0
        schemes = torch.tensor([label.scheme for _, label in loose], device=found.device)
        weights = torch.tensor([label.weight for _, label in loose], device=found.device)
        some, share = answers.at(member), share[member]
        filed = self._reader.categories(some, schemes[owner]).softmax(dim=1)
        joint = filed[:, :-1, None] * some.logits[:, None, :LINK].softmax(dim=-1)

        allowed = torch.where(present.flatten(1).any(dim=1), _UNLABELLED_CHANCE, 1)[owner]
        explained = (joint * present[owner]).sum(dim=(1, 2)) + allowed * filed[:, -1]
        each = (weights[owner] * share * -(explained + _TINY).log()).sum()
        mass = share.new_zeros(len(loose)).index_add(0, owner, share)
        mixed = joint.new_zeros(present.shape).index_add(0, owner, share[:, None, None] * joint)
        covered = -(mixed / (mass[:, None, None] + _TINY) + _TINY).log() * present
        return (each + (weights * mass.clamp(max=1) * covered.sum(dim=(1, 2))).sum()) / 2


def _labelled_terms(batch: Sequence[Item], *, without_expressions: bool = False) -> Tensor:
    """(k, 4): each term's pass, first token, stop and polarity."""
    terms = [
        (row, tokens.start, tokens.stop, polarity)
        for row, item in enumerate(batch)
        if not (without_expressions and item.expression_tags)
        for tokens, polarity in item.polarities
    ]
    return torch.tensor(terms, dtype=torch.long).reshape(-1, 4)


def _scopes(labels: Sequence[tuple[int, Categories]], like: Tensor) -> Tensor:
    scopes = [(row, label.tokens.start, label.tokens.stop) for row, label in labels]
    return torch.tensor(scopes, dtype=torch.long, device=like.device).reshape(-1, 3)


def _binary(logits: Tensor, target: Tensor) -> Tensor:
    loss = functional.binary_cross_entropy_with_logits(
        logits, (target == 1).float(), reduction="none"
    )
    return loss * (target != IGNORED)
