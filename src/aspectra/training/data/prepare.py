"""The prepare stage: a recipe's corpora become items, with the sentences composed from them."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from aspectra import __version__
from aspectra.arrays import Floats
from aspectra.corpora.benchmarks import load_corpus
from aspectra.corpora.expressions import with_expressions
from aspectra.corpora.feedback import feedback_corpora
from aspectra.errors import InputError
from aspectra.model.manifest import SchemeInfo
from aspectra.monitor import Monitor
from aspectra.nn.heads.cooccurrence import ablated, count_adjacency
from aspectra.text.passages import Passage
from aspectra.training.augment.sentences import compose_splits
from aspectra.training.data.aligner import Aligner
from aspectra.training.data.batches import category_targets
from aspectra.training.data.items import Item, Mention
from aspectra.training.data.splits import Split, split_corpora
from aspectra.training.data.subjects import Subjects, gather_subjects
from aspectra.training.data.unlabelled import unlabelled_items
from aspectra.training.entities.gate import gate_training_links
from aspectra.training.entities.prepare import Knowledge, prepare_knowledge
from aspectra.training.fit.start import Start
from aspectra.training.recipe import Recipe


@dataclass(frozen=True)
class Prepared:
    """`key` stands for its inputs, and `digest` for the labels and links themselves.

    `adjacency` is each scheme's. `first_gate` is the word on each validation link of the gate that
    chose the training links. From `random_state` on, a run draws the same numbers whether it
    prepared this or read it.
    """

    key: str
    digest: str
    splits: list[Split]
    schemes: list[SchemeInfo]
    items: list[Item]
    adjacency: list[Floats]
    subjects: Subjects | None
    knowledge: Knowledge | None
    first_gate: list[bool] | None
    random_state: bytes


def prepare(recipe: Recipe, start: Start, monitor: Monitor) -> Prepared:
    key, parent = input_key(recipe, start), start.parent
    inherited = parent.manifest.schemes if parent else ()
    splits, withheld = split_corpora(recipe, inherited)
    base = start.base(splits)
    by_name = {scheme.name: scheme for split in splits for scheme in split.schemes}
    # Labels with no categories leave the parent's schemes as they are.
    schemes = [by_name[name] for name in sorted(by_name)] or [*inherited]
    subjects = None
    if start.finds_expressions:
        examples = [example for split in splits for example in split.training]
        topics = (parent and parent.manifest.topics) or ()
        subjects = gather_subjects(recipe.opinions, examples, topics)

    terms = recipe.terms
    aligner = Aligner(
        base.segmenter,
        schemes,
        terms=terms.enabled,
        pairs=terms.pairs,
        tags=bool(terms.tagger_weight),
        remarks=bool(recipe.categories.topic_share),
        subjects=subjects,
        withheld=withheld,
    )
    corpora = _align(aligner, splits, monitor)
    # Composed sentences say nothing about which categories go together, so they come after.
    counted = [_adjacency(aligner.items, i, len(s.names)) for i, s in enumerate(schemes)]
    adjacency = [ablated(graphs, recipe.categories.graphs).numpy() for graphs in counted]
    made = compose_splits(splits, recipe.training)
    composed = [mention for split in made for mention in aligner.add(split)[1]]
    items = aligner.items

    knowledge, first_gate = None, None
    if recipe.graph.folder is not None:
        held_out = Aligner(base.segmenter, [], terms=terms.enabled, pairs=terms.pairs)
        as_training = (replace(split, training=split.validation, schemes=()) for split in splits)
        held = [mention for split in as_training for mention in held_out.add(split)[1]]
        knowledge = prepare_knowledge(recipe.graph, base, corpora, composed, held, monitor)
    elif parent and parent.entities:
        for mention in (mention for _, mentions in corpora for mention in mentions):
            if link := parent.entities.link(*mention.place):
                mention.item.links[mention.tokens] = link.row
    random_state = torch.get_rng_state().numpy().tobytes()
    if knowledge and recipe.graph.gate != "off":
        first_gate = gate_training_links(recipe, base, knowledge, items, monitor)
    unlabelled = [
        item
        for settings in recipe.distil.unlabelled
        for item in unlabelled_items(settings, base.segmenter, schemes, withheld, monitor)
        if recipe.distil.teacher or len(item.sentences) == 1
    ]
    for item in unlabelled:
        item.frequency = (recipe.distil.per_epoch or len(unlabelled)) / len(unlabelled)
    items += unlabelled
    digest = _digest(splits, items)
    return Prepared(
        key,
        digest,
        splits,
        schemes,
        items,
        adjacency,
        subjects,
        knowledge,
        first_gate,
        random_state,
    )


def input_key(recipe: Recipe, start: Start) -> str:
    """Equal for two runs only if one can start from what the other prepared."""
    settings = recipe.model_dump_json(
        exclude={
            "export": True,
            "explain": True,
            "language": True,
            "training": set(type(recipe.training).model_fields) - {"seed", "epochs"},
        }
    )
    names = [recipe.encoder, recipe.tokenizer, recipe.graph.folder, recipe.opinions.topics]
    names += [*recipe.graph.reviews, *recipe.opinions.themes, *recipe.data.exclude]
    names += [n for c in recipe.corpora for n in (c.labels, c.validation, *c.expressions)]
    names += [each.reviews for each in recipe.distil.unlabelled]
    stamps = [stamp for name in names if name for stamp in _stamps(name)]
    parent = start.warm and start.warm.model.name
    return hashlib.sha256(ascii((__version__, settings, parent, stamps)).encode()).hexdigest()


def _stamps(name: str) -> Iterator[object]:
    """What changes when the files behind a name do. A benchmark's are pinned."""
    bare = name.rpartition(":")[0]
    if feedback := feedback_corpora().get(bare or name):
        paths = feedback.paths()
    else:
        paths = [Path(each).expanduser() for each in filter(None, (name, bare))]
    for path in paths:
        if name == "-" or path.is_fifo():  # it may hold anything the next time
            yield os.urandom(8)
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            if file.is_file():
                yield file.name, file.stat().st_size, file.stat().st_mtime_ns


def _align(
    aligner: Aligner, splits: Sequence[Split], monitor: Monitor
) -> list[tuple[list[Passage], list[Mention]]]:
    """Each corpus's real passages and mentions."""
    corpora = []
    for split in splits:
        lenders = (load_corpus(name, split="train") for name in split.settings.expressions)
        donors = [example for corpus in lenders for example in corpus.examples]
        training = with_expressions(split.training, donors) if donors else split.training
        corpora.append(aligner.add(replace(split, training=training)))
        monitor.note(
            f"{split.name}: {len(split.training):,} texts to train on, "
            f"{len(split.validation):,} to validate on, {split.excluded:,} removed as test data."
        )
        bare = sum(not example.opinions for example in split.training)
        if not split.is_benchmark and 2 * bare > len(split.training):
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
    return corpora


def _adjacency(items: Sequence[Item], scheme: int, size: int) -> torch.Tensor:
    labels = [c for i in items for c in i.categories if c.scheme == scheme and not c.variant]
    return count_adjacency(category_targets(labels, size))


def _digest(splits: Sequence[Split], items: Sequence[Item]) -> str:
    digest = hashlib.sha256()
    for split in splits:
        digest.update(ascii([(s.categories, s.covers) for s in split.schemes]).encode())
        for example in (*split.training, *split.validation):
            labels = (example.opinions, sorted(example.layers), example.unrated)
            digest.update(ascii((example.text, labels)).encode())
    for item in items:
        digest.update(ascii((hash(item.ids), [*item.links.values()])).encode())
    return digest.hexdigest()
