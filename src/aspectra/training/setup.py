"""Everything that a run starts from: the encoder, the data as items, and a fresh network."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from aspectra.errors import InputError
from aspectra.monitor import Monitor
from aspectra.nn.cooccurrence import count_adjacency
from aspectra.nn.network import Architecture, Network
from aspectra.text.passages import Segmenter
from aspectra.training.batches import pad_ids
from aspectra.training.encoders import check_length, is_adapted, load_encoder
from aspectra.training.knowledge import Knowledge, prepare_knowledge
from aspectra.training.recipe import Recipe
from aspectra.training.schemes import SchemeDefinition
from aspectra.training.splits import Split, split_corpora
from aspectra.training.targets import Aligner, Item, Mention
from aspectra.training.warm_start import warm_start


@dataclass(frozen=True)
class Setup:
    recipe: Recipe
    splits: list[Split]
    schemes: list[SchemeDefinition]
    items: list[Item]
    validation_mentions: list[Mention]
    knowledge: Knowledge | None
    network: Network
    tokenizer_json: str
    segmenter: Segmenter
    pad_id: int

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def read_descriptions(self) -> None:
        described = [c.description for scheme in self.schemes for c in scheme.info.categories]
        if described:
            ids, mask = pad_ids([self.segmenter.ids(text) for text in described], self.pad_id)
            self.network.read_descriptions(ids.to(self.device), mask.to(self.device))

    def fingerprint(self, processes: int) -> str:
        """Equal for two runs only if one can carry on from the other's checkpoint."""
        settings = self.recipe.model_dump_json(exclude={"export", "explain", "language"})
        digest = hashlib.sha256(f"{processes}{settings}".encode())
        if self.knowledge:
            links = [link.row for _, link in self.knowledge.links]
            digest.update(ascii((self.knowledge.graph.checksum, links)).encode())
        for split in self.splits:
            digest.update(ascii([(s.info.categories, s.covers) for s in split.schemes]).encode())
            for example in (*split.training, *split.validation):
                labels = (example.opinions, sorted(example.layers), example.unrated)
                digest.update(ascii((example.text, labels)).encode())
        return digest.hexdigest()


def set_up(recipe: Recipe, monitor: Monitor) -> Setup:
    _check_parts(recipe, monitor)
    splits = split_corpora(recipe)
    torch.manual_seed(recipe.training.seed)
    pairs = recipe.terms.pairs
    # A term may be as long as its sentence.
    tokens = recipe.max_tokens * (1 + pairs)
    if start := warm_start(recipe.encoder):
        transformer, tokenizer_json = start.transformer, start.tokenizer_json
        check_length(recipe.encoder, transformer, tokens)
    else:
        transformer, tokenizer, _ = load_encoder(recipe.encoder, tokens=tokens)
        tokenizer_json = tokenizer.backend_tokenizer.to_str()
    segmenter = Segmenter(tokenizer_json, max_tokens=recipe.max_tokens)
    by_name = {scheme.info.name: scheme for split in splits for scheme in split.schemes}
    schemes = [by_name[name] for name in sorted(by_name)]

    aligner, held_out = (
        Aligner(segmenter, schemes, pairs=pairs),
        Aligner(segmenter, [], pairs=pairs),
    )
    corpora, validation_mentions = [], []
    for split in splits:
        corpora.append(aligner.add(split, terms=recipe.terms.enabled))
        as_training = replace(split, training=split.validation, schemes=())
        validation_mentions += held_out.add(as_training, terms=recipe.terms.enabled)[1]
        monitor.note(
            f"{split.corpus.name}: {len(split.training):,} texts to train on, "
            f"{len(split.validation):,} to validate on, {split.excluded:,} removed as test data."
        )
    for reason, count in (+aligner.skipped).items():
        monitor.warn(f"Labels not used, on {count:,} {reason}.")
    items = aligner.items
    if not items:
        raise InputError(
            "The recipe's heads have nothing to learn from these labels. One that has terms "
            "switched off, such as hier-gcn, needs categories."
        )
    knowledge = None
    if recipe.graph.folder is not None:
        embeddings = transformer.get_input_embeddings().weight.detach()
        knowledge = prepare_knowledge(recipe.graph, segmenter, embeddings, corpora, monitor)
    network = Network(
        transformer=transformer,
        architecture=_architecture(recipe, items, schemes, segmenter),
        entities=knowledge.embedding if knowledge else None,
        adjacency=[_adjacency(items, i, len(scheme.names)) for i, scheme in enumerate(schemes)],
    )
    if start:
        start.load_heads(network.parts)
    if recipe.training.freeze_word_embeddings:
        transformer.get_input_embeddings().requires_grad_(False)
    return Setup(
        recipe=recipe,
        splits=splits,
        schemes=schemes,
        items=items,
        validation_mentions=validation_mentions,
        knowledge=knowledge,
        network=network,
        tokenizer_json=tokenizer_json,
        segmenter=segmenter,
        pad_id=getattr(transformer.config, "pad_token_id", None) or 0,
    )


def _check_parts(recipe: Recipe, monitor: Monitor) -> None:
    graph = recipe.graph
    if graph.folder is None and (graph.required or graph.linker != "offline"):
        raise InputError(
            "This recipe or linker needs a knowledge graph. Name one with --graph; "
            "`aspectra graph build` makes it."
        )
    if recipe.adapted and not is_adapted(recipe.encoder):
        monitor.warn(
            f"The recipe is meant for an encoder adapted to its domain, and {recipe.encoder} does "
            "not come from `aspectra adapt`. Name one that does with --encoder."
        )


def _architecture(
    recipe: Recipe, items: Sequence[Item], schemes: Sequence[SchemeDefinition], segmenter: Segmenter
) -> Architecture:
    settings, linked = recipe.categories, recipe.graph.folder is not None
    taught = {
        "encoder": True,
        "tagger": any(item.tags for item in items),
        "polarity": any(item.polarities for item in items),
        "probe": linked and recipe.graph.gate != "off",
        "match": any(item.matches for item in items),
        "categories": bool(schemes),
        "describer": bool(schemes) and settings.queries == "descriptions",
    }
    taught["tagger"] &= taught["polarity"]
    return Architecture(
        graphs=tuple(name for name in taught if taught[name]),
        queries=settings.queries,
        width=None if settings.width == "encoder" else settings.width,
        layers=settings.layers,
        residual=settings.residual,
        dropout=recipe.training.dropout,
        pairs=recipe.terms.pairs,
        separator=segmenter.separator if recipe.terms.pairs else None,
        conditioned=linked and recipe.graph.conditioned,
    )


def _adjacency(items: Sequence[Item], scheme: int, size: int) -> torch.Tensor:
    targets = [target for item in items for index, target, _ in item.categories if index == scheme]
    return count_adjacency(torch.stack(targets) if targets else torch.zeros(1, size, 3))
