"""Everything that a run starts from: the encoder, the data as items, and a fresh network."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from aspectra.errors import InputError
from aspectra.model.manifest import SchemeInfo
from aspectra.monitor import Monitor
from aspectra.nn.architecture import Architecture
from aspectra.nn.baselines.lstm import LstmEncoder
from aspectra.nn.encoder import Encoder
from aspectra.nn.network import Network
from aspectra.text.segmenter import Segmenter
from aspectra.training.baselines.glove import read_word_vectors
from aspectra.training.data.aligner import Item, Mention
from aspectra.training.data.batches import pad_ids
from aspectra.training.data.prepare import align
from aspectra.training.data.splits import Split, split_corpora
from aspectra.training.entities.prepare import Knowledge, prepare_knowledge
from aspectra.training.fit.encoders import check_length, is_adapted, load_encoder
from aspectra.training.fit.inheritance import Inheritance
from aspectra.training.fit.warm_start import WarmStart, warm_start
from aspectra.training.recipe import Recipe

_GLOVE_SPREAD = 0.35


@dataclass(frozen=True)
class Setup:
    recipe: Recipe
    splits: list[Split]
    schemes: list[SchemeInfo]
    items: list[Item]
    validation_mentions: list[Mention]
    knowledge: Knowledge | None
    inheritance: Inheritance | None
    network: Network
    tokenizer_json: str
    segmenter: Segmenter
    pad_id: int

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def read_descriptions(self) -> None:
        described = [c.description for scheme in self.schemes for c in scheme.categories]
        if described:
            ids, mask = pad_ids([self.segmenter.ids(text) for text in described], self.pad_id)
            # An inherited describer keeps its centre, which a few new categories would drag away.
            kept = self.inheritance is not None and self.inheritance.parent.has("describer")
            self.network.read_descriptions(
                ids.to(self.device), mask.to(self.device), recentre=not kept
            )

    def fingerprint(self, processes: int) -> str:
        """Equal for two runs only if one can carry on from the other's checkpoint."""
        settings = self.recipe.model_dump_json(exclude={"export", "explain", "language"})
        digest = hashlib.sha256(f"{processes}{settings}".encode())
        if self.inheritance:
            digest.update(self.inheritance.parent.name.encode())
        if self.knowledge:
            links = [link.row for _, link in self.knowledge.links]
            digest.update(ascii((self.knowledge.graph.checksum, links)).encode())
        for split in self.splits:
            digest.update(ascii([(s.categories, s.covers) for s in split.schemes]).encode())
            for example in (*split.training, *split.validation):
                labels = (example.opinions, sorted(example.layers), example.unrated)
                digest.update(ascii((example.text, labels)).encode())
        return digest.hexdigest()


def set_up(recipe: Recipe, monitor: Monitor) -> Setup:
    _check_parts(recipe, monitor)
    torch.manual_seed(recipe.training.seed)
    start = warm_start(recipe.encoder)
    inheritance = Inheritance(start.model, start.folder) if start and recipe.inherit else None
    inherited = inheritance.parent.manifest.schemes if inheritance else ()
    splits, withheld = split_corpora(recipe, inherited)
    encoder, tokenizer_json, pad_id = _encoder(recipe, start, splits)
    segmenter = Segmenter(tokenizer_json, max_tokens=recipe.max_tokens)
    by_name = {scheme.name: scheme for split in splits for scheme in split.schemes}
    # Labels with no categories leave the parent's schemes as they are.
    schemes = [by_name[name] for name in sorted(by_name)] or [*inherited]
    data = align(splits, withheld, segmenter, schemes, recipe, monitor)

    knowledge, entities = None, None
    if recipe.graph.folder is not None:
        embeddings = encoder.word_vectors.detach()
        knowledge = prepare_knowledge(recipe.graph, segmenter, embeddings, data.corpora, monitor)
        knowledge.link_alike(data.composed)
    elif inheritance:
        entities = inheritance.entities(m for _, mentions in data.corpora for m in mentions)
    architecture = _architecture(recipe, data.items, schemes, segmenter)
    if inheritance:
        architecture = inheritance.architecture(architecture, own_graph=knowledge is not None)
    network = Network(
        encoder=encoder,
        architecture=architecture,
        entities=knowledge.embedding if knowledge else entities,
        adjacency=data.adjacency,
    )
    if start:
        start.load_heads(network.parts, same_entities=entities is not None)
    training = recipe.training
    for part in network.modules():
        if isinstance(part, Encoder | LstmEncoder):
            part.freeze(
                word_embeddings=training.freeze_word_embeddings, layers=training.frozen_layers
            )
    setup = Setup(
        recipe=recipe,
        splits=splits,
        schemes=schemes,
        items=data.items,
        validation_mentions=data.validation_mentions,
        knowledge=knowledge,
        inheritance=inheritance,
        network=network,
        tokenizer_json=tokenizer_json,
        segmenter=segmenter,
        pad_id=pad_id,
    )
    if inheritance:
        setup.read_descriptions()
        inheritance.load_schemes(network, schemes)
    return setup


def _encoder(
    recipe: Recipe, start: WarmStart | None, splits: Sequence[Split]
) -> tuple[Encoder | LstmEncoder, str, int]:
    """The encoder, its tokenizer and its padding token."""
    if recipe.lstm.encoder and Path(recipe.encoder).expanduser().is_file():
        texts = (example.text for split in splits for example in split.training)
        file = str(Path(recipe.encoder).expanduser())
        vectors, tokenizer_json = read_word_vectors(file, texts, most=recipe.lstm.max_words)
        pad_id = 0
    else:
        transformer, tokenizer_json = _transformer(recipe, start)
        pad_id = getattr(transformer.config, "pad_token_id", None) or 0
        segmenter = Segmenter(tokenizer_json, max_tokens=recipe.max_tokens)
        separator = segmenter.separator if recipe.reads_pairs else None
        encoder = Encoder(transformer=transformer, separator=separator)
        if not recipe.lstm.encoder:
            return encoder, tokenizer_json, pad_id
        # A transformer's table is made for a layer norm, and is far smaller than GloVe's.
        vectors = encoder.word_vectors.detach()
        vectors = (vectors - vectors.mean(dim=0)) * (_GLOVE_SPREAD / vectors.std(dim=0).mean())
    width, dropout, for_tnet = (
        recipe.lstm.width,
        recipe.training.dropout,
        "tnet" in recipe.terms.head,
    )
    lstm = LstmEncoder(vectors=vectors, width=width, dropout=dropout, with_words=for_tnet)
    return lstm, tokenizer_json, pad_id


def _transformer(recipe: Recipe, start: WarmStart | None) -> tuple[Any, str]:
    # The second half of a pair may be as long as the first.
    tokens = recipe.max_tokens * (1 + recipe.reads_pairs)
    if start:
        check_length(recipe.encoder, start.transformer, tokens)
        if recipe.inherit and start.model.manifest.pairs != recipe.terms.pairs:
            raise InputError(
                f"{recipe.encoder} and the recipe differ in terms.pairs, so its heads cannot be "
                "inherited. Name the recipe that it was trained with."
            )
        return start.transformer, start.tokenizer_json
    if recipe.inherit:
        raise InputError(
            f"This recipe carries on from an Aspectra model, and {recipe.encoder} is not one. "
            "To start from a plain encoder, use --recipe single-pass."
        )
    transformer, tokenizer, _ = load_encoder(recipe.encoder, tokens=tokens)
    return transformer, tokenizer.backend_tokenizer.to_str()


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
    recipe: Recipe, items: Sequence[Item], schemes: Sequence[SchemeInfo], segmenter: Segmenter
) -> Architecture:
    settings, linked = recipe.categories, recipe.graph.folder is not None
    taught = {
        "encoder": True,
        "tagger": any(tags.output == 0 for item in items for tags in item.tags),
        "polarity": any(item.polarities for item in items),
        "probe": linked and recipe.graph.gate != "off",
        "match": any(item.matches for item in items),
        "categories": bool(schemes),
        "describer": bool(schemes) and settings.queries == "descriptions",
        "expression": bool(recipe.terms.expression_weight) and any(i.expressions for i in items),
    }
    taught["judge"] = bool(schemes) and settings.head == "pipeline"
    if len(schemes) > 1 and settings.head != "hier-gcn":
        raise InputError(f"The {settings.head} head takes one scheme, and these labels have more.")
    taught["tagger"] &= taught["polarity"]
    return Architecture(
        graphs=tuple(name for name in taught if taught[name]),
        queries=settings.queries,
        width=None if settings.width == "encoder" else settings.width,
        layers=settings.layers,
        residual=settings.residual,
        dropout=recipe.training.dropout,
        pairs=recipe.terms.pairs,
        separator=segmenter.separator if recipe.reads_pairs else None,
        conditioned=linked and recipe.graph.conditioned,
        other_taggers=sum(corpus.own_tagger for corpus in recipe.corpora),
        term_head=recipe.terms.head,
        category_head=settings.head,
        transform=recipe.tnet.transform,
        lstm_width=recipe.lstm.width,
    )
