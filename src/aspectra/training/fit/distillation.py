"""Learn from a teacher's probabilities, on whatever the teacher finds in a batch.

A fine-tuned model's teacher is the model that it started as, so that what its new labels are silent
about stays as it was. That teacher has no say in polarities or categories.
"""

import copy
import random
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from aspectra.analysis.readings import LINK, NO_CATEGORY, REQUEST
from aspectra.errors import InputError
from aspectra.nn.architecture import Architecture
from aspectra.nn.encoder import Encoder
from aspectra.nn.network import Network
from aspectra.training.data.items import Item
from aspectra.training.fit.answers import Answers, Layout, Reader
from aspectra.training.fit.encoders import build_encoder
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.weights import Fitted

_TEMPERATURE = 2.0
_PARENT_WEIGHT = 0.4
# A candidate that the teacher rejects still teaches a little of what it would mean.
_LEAST_SHARE = 0.05
_TOPIC_VECTOR_WEIGHT = 4.0
# A squared error in a place is one in the logits of every codebook.
_PLACE_WEIGHT = 0.012
_OTHER_SCHEME_SHARE = 0.15


def teacher_network(setup: Setup, fitted: Fitted) -> Network:
    """The network without its entities. The student's places start as the teacher's."""
    student, settings = setup.network, fitted.architecture["encoder"]
    teacher = Network(
        encoder=Encoder(transformer=build_encoder(settings)),
        architecture=Architecture(**fitted.architecture["heads"]),
        adjacency=[student.scheme(i)[1].cpu().clone() for i in range(len(student.schemes))],
    )
    try:
        teacher.load_state_dict({name: fitted.network[name] for name in teacher.state_dict()})
        for name in ("places", "topics"):
            student.get_submodule(name).load_state_dict(teacher.get_submodule(name).state_dict())
    except (KeyError, RuntimeError, AttributeError):
        raise InputError(
            "The teacher has other schemes, topics or heads than this run. Train both on the "
            "same corpora, with the same [opinions]."
        ) from None
    if len(teacher.encoder.word_vectors) != len(student.encoder.word_vectors):
        raise InputError("The teacher reads other tokens. Give its recipe this run's tokenizer.")
    return teacher


class Distillation:
    def __init__(self, setup: Setup, student: Reader, teacher: Network | None) -> None:
        """With no `teacher`, it is a copy of the network as it is now."""
        self._recipe, self._student, self._is_parent = setup.recipe, student, teacher is None
        network = (teacher or copy.deepcopy(setup.network)).to(setup.device)
        filings = [scheme.filing for scheme in setup.schemes if scheme.filing]
        self._teacher = Reader(network.eval().requires_grad_(False), filings)
        self._weight = setup.recipe.distil.weight * (_PARENT_WEIGHT if self._is_parent else 1)

    def losses(
        self, batch: Sequence[Item], layout: Layout, ids: Tensor, states: Tensor, mask: Tensor
    ) -> Iterator[Tensor]:
        return (self._weight * loss for loss in self._losses(batch, layout, ids, states, mask))

    def imitation(self, layout: Layout, ids: Tensor, states: Tensor, mask: Tensor) -> list[Tensor]:
        """For a student that was just cut, and whose own heads would be spoilt by its states.

        Only its encoder learns, through the teacher's cheapest heads, at twice the speed.
        """
        theirs = self._teacher.network.parts["encoder"](ids, mask)
        losses, tags = self._tokens(self._teacher, layout, states, theirs, mask)
        return [*losses, self._terms(self._teacher, layout.terms(tags[0]), states, theirs)]

    def _losses(
        self, batch: Sequence[Item], layout: Layout, ids: Tensor, states: Tensor, mask: Tensor
    ) -> Iterator[Tensor]:
        student, teacher, weights = self._student, self._teacher, self._recipe.opinions
        theirs = teacher.network.parts["encoder"](ids, mask)
        losses, tags = self._tokens(student, layout, states, theirs, mask)
        yield from losses

        candidates = layout.candidates(*tags)
        ours, target = (
            student.opinions(states, candidates, mask),
            teacher.opinions(theirs, candidates, mask),
        )
        bare = (candidates[:, 2] == 0) & (candidates[:, 4] == 0)
        share = (target.logits[:, LINK].sigmoid() * ~bare).clamp(min=_LEAST_SHARE)
        # A term alone mostly repeats what it is with its expression.
        share = torch.where(candidates[:, 2] == 0, share / 3, share)
        yield weights.link_weight * (_binary(ours, target, LINK) * ~bare).sum()
        each = weights.request_weight * _binary(ours, target, REQUEST)
        each += weights.topic_weight * divergence(student.topics(ours), teacher.topics(target), 1)
        each += _TOPIC_VECTOR_WEIGHT * (1 - (ours.vectors[:, 0] * target.vectors[:, 0]).sum(dim=-1))
        if self._is_parent:
            yield (share * each).sum()
            return

        each += weights.polarity_weight * divergence(ours.logits[:, :LINK], target.logits[:, :LINK])
        each += _PLACE_WEIGHT * (ours.vectors[:, 1] - target.vectors[:, 1]).square().sum(dim=-1)
        none = ours.logits[:, NO_CATEGORY], target.logits[:, NO_CATEGORY]
        each += 0.1 * functional.smooth_l1_loss(*none, reduction="none")
        yield (share * each).sum()
        yield self._terms(student, layout.terms(tags[0]), states, theirs)
        if count := len(student.network.schemes):
            schemes = _ask_about(batch, count)
            asked = torch.tensor(schemes, device=ids.device)[candidates[:, 0]]
            gaps = divergence(student.categories(ours, asked), teacher.categories(target, asked))
            yield weights.category_weight * (share * gaps).sum()
            kinds = [
                (s, False) for s, item in zip(schemes, batch, strict=True) for _ in item.sentences
            ]
            yield from self._sentences(states, theirs, layout.sentences, kinds)

    def _tokens(
        self, reader: Reader, layout: Layout, states: Tensor, theirs: Tensor, mask: Tensor
    ) -> tuple[list[Tensor], list[Tensor]]:
        """The losses on each token, with `reader`'s heads on `states`; and the teacher's tags."""
        recipe, losses, tags = self._recipe, [], []
        if recipe.distil.layers:  # only then are the two encoders' states comparable
            losses.append(recipe.distil.states_weight * unexplained(states[mask], theirs[mask]))
        for name, weight in (
            ("tagger", recipe.terms.tagger_weight),
            ("expression_tagger", recipe.opinions.expression_weight),
        ):
            tags.append(self._teacher.network.parts[name](theirs))
            gaps = divergence(reader.network.parts[name](states), tags[-1])
            losses.append(weight * (gaps * layout.starts_word).sum())
        return losses, tags

    def _terms(self, reader: Reader, terms: Tensor, states: Tensor, theirs: Tensor) -> Tensor:
        target = self._teacher.term_polarity(theirs, terms)
        gaps = divergence(reader.term_polarity(states, terms), target)
        return self._recipe.terms.polarity_weight * gaps.sum()

    def _sentences(
        self, states: Tensor, theirs: Tensor, sentences: Tensor, kinds: Sequence[tuple[int, bool]]
    ) -> Iterator[Tensor]:
        for (_, presence, polarity, real), (_, present, felt, _) in zip(
            self._student.sentences(states, sentences, kinds),
            self._teacher.sentences(theirs, sentences, kinds),
            strict=True,
        ):
            gaps = category_divergence(presence, polarity, present, felt)
            yield self._recipe.categories.weight * (gaps * real).sum()


def _ask_about(batch: Sequence[Item], count: int) -> list[int]:
    """For each item one of its own schemes, or now and then any: users choose wrong ones too."""
    chance = random.Random(int(torch.randint(2**31, ())))
    return [
        chance.choice(item.schemes)
        if item.schemes and chance.random() > _OTHER_SCHEME_SHARE
        else chance.randrange(count)
        for item in batch
    ]


def divergence(logits: Tensor, target: Tensor, temperature: float = _TEMPERATURE) -> Tensor:
    """Of softened distributions over the last axis, with gradients of the usual size."""
    ours, theirs = ((each.float() / temperature).log_softmax(dim=-1) for each in (logits, target))
    return temperature * (theirs.exp() * (theirs - ours)).sum(dim=-1)


def unexplained(states: Tensor, target: Tensor) -> Tensor:
    """The squared errors of (n, d), summed, in units of the targets' variance."""
    variance = target.float().var(dim=0, correction=0).sum()
    return (states.float() - target.float()).square().sum() / variance


def category_divergence(
    presence: Tensor, polarity: Tensor, present: Tensor, felt: Tensor
) -> Tensor:
    """Hier-GCN's loss, with a teacher's logits `present` and `felt` for the labels."""
    target = present.sigmoid()
    gaps = functional.binary_cross_entropy_with_logits(presence, target, reduction="none")
    return gaps + target * divergence(polarity, felt)


def _binary(ours: Answers, target: Answers, column: int) -> Tensor:
    both = (functional.pad(each.logits[:, column, None], (0, 1)) for each in (ours, target))
    return divergence(next(both), next(both))
