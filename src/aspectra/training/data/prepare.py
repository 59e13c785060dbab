"""Turn a run's corpora into items, with the sentences composed from them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from aspectra.errors import InputError
from aspectra.model.manifest import SchemeInfo
from aspectra.monitor import Monitor
from aspectra.nn.heads.cooccurrence import ablated, count_adjacency
from aspectra.text.passages import Passage
from aspectra.text.segmenter import Segmenter
from aspectra.training.augment.sentences import compose_splits
from aspectra.training.data.aligner import Aligner, Item, Mention
from aspectra.training.data.splits import Split
from aspectra.training.recipe import Recipe


@dataclass(frozen=True)
class Aligned:
    """`corpora` are each corpus's real passages and mentions. `adjacency` is each scheme's."""

    items: list[Item]
    corpora: list[tuple[list[Passage], list[Mention]]]
    composed: list[Mention]
    validation_mentions: list[Mention]
    adjacency: list[Tensor]


def align(
    splits: Sequence[Split],
    withheld: Collection[str],
    segmenter: Segmenter,
    schemes: Sequence[SchemeInfo],
    recipe: Recipe,
    monitor: Monitor,
) -> Aligned:
    pairs, terms = recipe.terms.pairs, recipe.terms.enabled
    aligner = Aligner(
        segmenter, schemes, pairs=pairs, tags=bool(recipe.terms.tagger_weight), withheld=withheld
    )
    held_out = Aligner(segmenter, [], pairs=pairs)
    corpora, validation_mentions = [], []
    for split in splits:
        corpora.append(aligner.add(split, terms=terms))
        as_training = replace(split, training=split.validation, schemes=())
        validation_mentions += held_out.add(as_training, terms=terms)[1]
        monitor.note(
            f"{split.corpus.name}: {len(split.training):,} texts to train on, "
            f"{len(split.validation):,} to validate on, {split.excluded:,} removed as test data."
        )
        bare = sum(not example.opinions for example in split.training)
        if not split.corpus.benchmark and 2 * bare > len(split.training):
            monitor.warn(
                f"{bare:,} of those texts have no label, and teach the model that they hold no "
                "opinion. If they are only not labelled yet, remove them."
            )
    for reason, count in (+aligner.skipped).items():
        monitor.warn(f"Labels not used, on {count:,} {reason}.")
    if not aligner.items:
        raise InputError(
            "The recipe's heads have nothing to learn from these labels. One that has terms "
            "switched off, such as hier-gcn, needs categories."
        )
    # Composed sentences say nothing about which categories go together, so they come after.
    counted = [_adjacency(aligner.items, i, len(s.names)) for i, s in enumerate(schemes)]
    adjacency = [ablated(graphs, recipe.categories.graphs) for graphs in counted]
    composed = [
        mention
        for split in compose_splits(splits, recipe.training)
        for mention in aligner.add(split, terms=terms)[1]
    ]
    return Aligned(aligner.items, corpora, composed, validation_mentions, adjacency)


def _adjacency(items: Sequence[Item], scheme: int, size: int) -> Tensor:
    targets = [
        c.target for i in items for c in i.categories if c.scheme == scheme and not c.variant
    ]
    return count_adjacency(torch.stack(targets) if targets else torch.zeros(1, size, 3))
