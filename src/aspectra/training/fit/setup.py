"""A run's network, before it is trained, beside what was prepared for it."""

import hashlib
import random
from dataclasses import dataclass
from pathlib import Path

import torch

from aspectra.errors import InputError
from aspectra.model.manifest import Filing, SchemeInfo
from aspectra.model.model import Model
from aspectra.monitor import Monitor
from aspectra.nn.architecture import Architecture
from aspectra.nn.baselines.lstm import LstmEncoder
from aspectra.nn.encoder import Encoder
from aspectra.nn.network import Network
from aspectra.text.segmenter import Segmenter
from aspectra.training.data import stored
from aspectra.training.data.batches import pad_ids
from aspectra.training.data.items import Item
from aspectra.training.data.prepare import Prepared, input_key, prepare
from aspectra.training.entities.prepare import Knowledge
from aspectra.training.fit.checkpoint import writing
from aspectra.training.fit.encoders import is_adapted
from aspectra.training.fit.inheritance import Inheritance
from aspectra.training.fit.shrinking import shrink
from aspectra.training.fit.start import Base, Start
from aspectra.training.fit.weights import load_teacher
from aspectra.training.recipe import DistilSettings, Recipe

_SAMPLES = 400


@dataclass(frozen=True)
class Setup:
    """`elder` is the format-1 model that the run starts from and is held to, if it is."""

    recipe: Recipe
    prepared: Prepared
    base: Base
    inheritance: Inheritance | None
    network: Network
    elder: Model | None = None

    @property
    def items(self) -> list[Item]:
        return self.prepared.items

    @property
    def knowledge(self) -> Knowledge | None:
        return self.prepared.knowledge

    @property
    def schemes(self) -> list[SchemeInfo]:
        """A new scheme of a model that has a space starts as a user's own categories are read."""
        if self.prepared.subjects is None:
            return self.prepared.schemes
        rules = self.inheritance and self.inheritance.parent.manifest.opinions
        filing = rules.own if rules else Filing()
        return [s.model_copy(update={"filing": s.filing or filing}) for s in self.prepared.schemes]

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def read_descriptions(self) -> None:
        described = [c.description for scheme in self.schemes for c in scheme.categories]
        if described and "describer" in self.network.parts:
            ids, mask = pad_ids([*map(self.base.segmenter.ids, described)], self.base.pad_id)
            # An inherited describer keeps its centre, which a few new categories would drag away.
            kept = self.inheritance is not None and self.inheritance.parent.has("describer")
            self.network.read_descriptions(
                ids.to(self.device), mask.to(self.device), recentre=not kept
            )

    def use_plain_attention(self) -> None:
        for part in self.network.modules():
            if isinstance(part, Encoder):
                part.transformer.set_attn_implementation("eager")

    def fingerprint(self, processes: int) -> str:
        """Equal for two runs only if one can carry on from the other's checkpoint or weights."""
        settings = self.recipe.model_dump_json(exclude={"export", "explain", "language"})
        parent = self.inheritance.parent.name if self.inheritance else ""
        return hashlib.sha256(
            f"{processes}{settings}{parent}{self.prepared.digest}".encode()
        ).hexdigest()


def set_up(recipe: Recipe, monitor: Monitor, kept: Path | None = None) -> Setup:
    """`kept` is the prepare stage's file, which is used if it is from the same inputs."""
    _check_parts(recipe, monitor)
    torch.manual_seed(recipe.training.seed)
    start = Start(recipe)
    prepared = stored.load(kept, Prepared) if kept else None
    if prepared and prepared.key == input_key(recipe, start):
        monitor.note(f"Starting from the prepared data in {kept}.")
    else:
        prepared = prepare(recipe, start, monitor)
        if kept:
            with writing():
                stored.save(kept, prepared)
    return build(recipe, start, prepared)


def build(recipe: Recipe, start: Start, prepared: Prepared) -> Setup:
    base, knowledge, warm = start.base(prepared.splits), prepared.knowledge, start.warm
    inheritance = Inheritance(warm.model, warm.folder) if warm and start.parent else None
    fixed = inheritance.entities() if inheritance and not knowledge else None
    architecture = _architecture(recipe, prepared, base.segmenter)
    if inheritance:
        architecture = inheritance.architecture(architecture, own_graph=knowledge is not None)
    entities = knowledge.embedding if knowledge else fixed
    torch.set_rng_state(torch.frombuffer(bytearray(prepared.random_state), dtype=torch.uint8))
    network = Network(
        encoder=base.encoder,
        architecture=architecture,
        entities=entities,
        adjacency=[*map(torch.from_numpy, prepared.adjacency)],
    )
    if warm:
        warm.load_heads(network.parts, same_entities=fixed is not None)
    if recipe.distil.layers:
        _cut_from_teacher(network, recipe.distil, prepared.items)
    if knowledge:
        knowledge.embedding.requires_grad_(recipe.graph.joint)
    training = recipe.training
    for part in network.modules():
        if isinstance(part, Encoder | LstmEncoder):
            part.freeze(
                word_embeddings=training.freeze_word_embeddings, layers=training.frozen_layers
            )
    elder = None
    if recipe.distil.retain:
        if not warm or warm.model.finds_expressions or not warm.model.has("categories"):
            raise InputError(
                "distil.retain needs a format-1 model with categories for the encoder."
            )
        elder = warm.model
        warm.lend_hier_gcn(network, prepared.schemes)
    setup = Setup(recipe, prepared, base, inheritance, network, elder)
    if inheritance:
        setup.read_descriptions()
        inheritance.load_schemes(network, prepared.schemes)
    return setup


def _cut_from_teacher(network: Network, settings: DistilSettings, items: list[Item]) -> None:
    assert settings.teacher is not None
    assert settings.layers is not None
    assert isinstance(network.encoder, Encoder)
    try:
        network.load_state_dict(load_teacher(settings.teacher).network)
    except RuntimeError:
        raise InputError(
            "distil.layers cuts the student from its teacher, so the recipe needs the teacher's "
            "encoder, corpora, graph and [opinions]."
        ) from None
    samples = random.Random(0).sample(items, min(len(items), _SAMPLES))
    shrink(network.encoder, [i.ids for i in samples], layers=settings.layers, units=settings.units)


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


def _architecture(recipe: Recipe, prepared: Prepared, segmenter: Segmenter) -> Architecture:
    items, schemes, subjects = prepared.items, prepared.schemes, prepared.subjects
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
    if subjects:
        names = ("encoder", "tagger", "polarity", "expression_tagger", "opinion", "phrase")
        taught = dict.fromkeys(names, True) | {"probe": taught["probe"], "sentence": bool(schemes)}
    return Architecture(
        graphs=tuple(name for name in taught if taught[name]),
        queries="free" if subjects else settings.queries,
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
        space_width=recipe.opinions.width if subjects else None,
        topics=len(subjects.vocabulary) if subjects else 0,
    )
