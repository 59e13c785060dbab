"""Bring a knowledge graph into a run: link the training terms, and embed their entities."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from aspectra.arrays import Int8Rows
from aspectra.errors import InputError
from aspectra.graph.folder import Graph, GraphEntity
from aspectra.graph.linking.make_lexicon import Domain, select_entities
from aspectra.graph.linking.offline import Lexicon
from aspectra.graph.linking.web import WebLinker, open_service
from aspectra.model.entity_table import (
    EntityTable,
    Link,
    link_term,
    pack_entities,
    page_title,
    unpack_entities,
)
from aspectra.monitor import Monitor
from aspectra.nn.entities.embedding import EntityEmbedding
from aspectra.nn.entities.graphsage import WIDTH, Edges, GraphSage, both_ways, walk_loss
from aspectra.nn.entities.walks import Walker
from aspectra.text.passages import Passage
from aspectra.training.data.items import Mention
from aspectra.training.data.reviews import read_reviews
from aspectra.training.entities.features import entity_features
from aspectra.training.fit.start import Base
from aspectra.training.recipe import GraphSettings

_PRETRAINING_STEPS = 300
_PRETRAINING_RATE = 3e-3
# A cluster has no words, so its features are learned.
_CLUSTER_FEATURES = 128
_HEAVIEST_NEIGHBOURS = 25
# The gate compares an entity with a near one and a far one.
_FEWEST_ENTITIES = 3


class Linked(NamedTuple):
    """A term's tokens in the pass `ids`, its entity's row, and the rows of its other senses."""

    ids: tuple[int, ...]
    tokens: range
    row: int
    rivals: tuple[int, ...]


class Knowledge(msgspec.Struct, dict=True):
    """`links` are the training mentions that the linker knows, and `held_out` the validation ones.

    `names` is a packed table that has only the lexicon. `arrays` are the embedding's arguments, and
    `weights` its pre-trained state.
    """

    sources: list[dict[str, Any]]
    mentions: int
    linker: str
    names: bytes
    arrays: dict[str, NDArray[Any]]
    weights: dict[str, NDArray[Any]]
    links: list[Linked]
    held_out: list[Linked]

    @cached_property
    def lexicon(self) -> Lexicon:
        return unpack_entities(self.names, None).lexicon

    @cached_property
    def embedding(self) -> EntityEmbedding:
        """The one module, which a network then trains."""
        embedding = EntityEmbedding(**{k: torch.from_numpy(v) for k, v in self.arrays.items()})
        embedding.load_state_dict({k: torch.from_numpy(v) for k, v in self.weights.items()})
        return embedding

    def table(self) -> EntityTable:
        """The table with the vectors as they are now, and no gate."""
        with torch.no_grad():
            vectors = Int8Rows.of(self.embedding.table().float().cpu().numpy())
        return EntityTable(self.lexicon, vectors, service=open_service(self.linker))


def prepare_knowledge(
    settings: GraphSettings,
    base: Base,
    corpora: Sequence[tuple[Sequence[Passage], Sequence[Mention]]],
    composed: Sequence[Mention],
    held_out: Sequence[Mention],
    monitor: Monitor,
) -> Knowledge:
    """Link the mentions, and pre-train both levels of the embedding. Fills each item's `links`."""
    segmenter = base.segmenter
    assert settings.folder is not None
    graph, service = Graph(settings.folder), open_service(settings.linker)
    mentions = [mention for _, listed in corpora for mention in listed]
    if not mentions:
        raise InputError("A graph helps with terms, and these labels have none. Leave out --graph.")
    titles = _ask(service, mentions, monitor) if service else []
    domains = [
        Domain([*map(_words, passages)], [_words(*m.place) for m in listed])
        for passages, listed in corpora
    ]
    for file in settings.reviews:
        texts = read_reviews(file, monitor)
        domains.append(Domain([_words(p) for text in texts for p in segmenter.passages(text)]))
    selection = select_entities(
        graph, domains, titles=titles, prune=bool(settings.reviews), limit=settings.max_entities
    )
    lexicon, entities = selection.lexicon, selection.entities
    links = [(m, link) for m in mentions if (link := link_term(lexicon, service, *m.place))]
    members = sorted({link.row for _, link in links})
    if len(members) < _FEWEST_ENTITIES:
        raise InputError(
            f"The training terms name only {len(members)} of the entities in {settings.folder}, "
            f"and it takes {_FEWEST_ENTITIES}. Use a graph that knows their domain and language."
        )
    for mention, link in links:
        mention.item.links[mention.tokens] = link.row
    # Made-up mentions are linked offline, and only to the entities that real ones name.
    named = set(members)
    for mention in composed:
        if (made_up := link_term(lexicon, None, *mention.place)) and made_up.row in named:
            mention.item.links[mention.tokens] = made_up.row
    monitor.note(
        f"Linked {len(links):,} of {len(mentions):,} training terms to {len(members):,} entities. "
        f"The model will know {len(entities):,} of the graph's {graph.facts.entities:,}."
    )
    features = entity_features(selection.texts, segmenter, base.encoder.word_vectors.detach())
    arguments = _arguments(graph, entities, torch.tensor(members), shuffle=settings.shuffle)
    embedding = EntityEmbedding(**arguments, features=features)
    _pretrain(list(embedding.parameters()), embedding.loss)
    checked = [(m, link) for m in held_out if (link := link_term(lexicon, service, *m.place))]
    return Knowledge(
        sources=[dict(source) for source in graph.facts.sources],
        mentions=len(mentions),
        linker=settings.linker,
        names=pack_entities(EntityTable(lexicon, Int8Rows.of(np.zeros((0, 1), np.float32)))),
        arrays={k: v.numpy() for k, v in (arguments | {"features": features}).items()},
        weights={k: v.numpy() for k, v in embedding.state_dict().items()},
        links=[_linked(*pair) for pair in links],
        held_out=[_linked(*pair) for pair in checked],
    )


def _linked(mention: Mention, link: Link) -> Linked:
    return Linked(mention.item.ids, mention.tokens, link.row, tuple(link.rivals))


def _words(passage: Passage, words: range | None = None) -> list[str]:
    return [passage.words[i].text for i in words or range(len(passage.words))]


def _ask(service: WebLinker, mentions: Sequence[Mention], monitor: Monitor) -> list[str]:
    titles = []
    with monitor.task(f"Asking {service.name}", total=len(mentions), unit="terms") as advance:
        for mention in mentions:
            titles.append(page_title(service, *mention.place))
            advance(1)
    return list(filter(None, titles))


def _arguments(
    graph: Graph, entities: Sequence[GraphEntity], members: Tensor, *, shuffle: bool
) -> dict[str, Tensor]:
    """Those of the `EntityEmbedding`, but for the features."""
    # The last row is for the entities outside the largest component, which have no cluster.
    by_cluster = embed_clusters(graph.facts.clusters, graph.cluster_edges())
    by_cluster = torch.cat([by_cluster, torch.zeros(1, WIDTH)])
    row_of = {entity.index: row for row, entity in enumerate(entities)}
    trained = [entities[row].index for row in members.tolist()]
    pairs = [(row_of[a], row_of[b]) for a, b in graph.edges_between(trained, list(row_of)).tolist()]
    return {
        "cluster_vectors": by_cluster[[-1 if e.cluster is None else e.cluster for e in entities]],
        "members": members,
        "pairs": torch.tensor(pairs, dtype=torch.long).reshape(-1, 2),
        "stand_ins": _shuffled(len(entities), members) if shuffle else torch.arange(len(entities)),
    }


def embed_clusters(count: int, weighted: Sequence[tuple[int, int, float]]) -> Tensor:
    """z_C (count, 50). Walks follow every edge, and a cluster hears its heaviest neighbours."""
    table = torch.tensor(weighted, dtype=torch.float64).reshape(-1, 3)
    source, target = both_ways(table[:, :2].long())
    weight = table[:, 2].float().repeat(2)
    walker = Walker(Edges.averaging(source, target, weight))
    order = weight.argsort(descending=True, stable=True)
    order = order[target[order].argsort(stable=True)]
    place = torch.arange(len(order)) - torch.searchsorted(target[order], target[order])
    heavy = order[place < _HEAVIEST_NEIGHBOURS]
    edges = Edges.averaging(source[heavy], target[heavy], weight[heavy])

    features = nn.Parameter(torch.randn(count, _CLUSTER_FEATURES))
    sage = GraphSage(features=_CLUSTER_FEATURES)
    _pretrain(
        [features, *sage.parameters()], lambda: walk_loss(sage(features, edges), *walker.sample())
    )
    vectors: Tensor = sage(features, edges).detach()
    return vectors


def _pretrain(parameters: list[nn.Parameter], loss: Callable[[], Tensor]) -> None:
    optimizer = torch.optim.Adam(parameters, lr=_PRETRAINING_RATE)
    # Threads add gradients in any order, but every process and resumed run needs equal vectors.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        for _ in range(_PRETRAINING_STEPS):
            loss().backward()
            optimizer.step()
            optimizer.zero_grad()
    finally:
        torch.set_num_threads(threads)


def _shuffled(count: int, members: Tensor) -> Tensor:
    """Training entities swap vectors among themselves, and so do the others."""
    stand_ins = torch.arange(count)
    for group in (members, stand_ins[~torch.isin(stand_ins, members)]):
        stand_ins[group] = group[torch.randperm(len(group))]
    return stand_ins
