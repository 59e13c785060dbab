"""The network: one encoder, and whichever heads the labels can train."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from aspectra.nn.dropout import quicken_dropout
from aspectra.nn.encoder import Encoder
from aspectra.nn.entities import EntityEmbedding, FixedEntities
from aspectra.nn.expression import ExpressionPointer
from aspectra.nn.hier_gcn import HierGcn
from aspectra.nn.polarity import PolarityHead
from aspectra.nn.probe import Probe
from aspectra.nn.queries import PRIOR_LOGIT, Describer, QueryLayout
from aspectra.nn.spans import SpanMatch
from aspectra.nn.tagger import Tagger


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """All that it takes to rebuild the heads. A `width` of None is the encoder's own."""

    graphs: tuple[str, ...]
    queries: Literal["descriptions", "free"]
    width: int | None
    layers: int
    residual: bool
    dropout: float
    pairs: bool = False
    separator: int | None = None  # the token between the halves of a pair
    conditioned: bool = False
    other_taggers: int = 0


class SchemeState(nn.Module):
    """A scheme's graphs, and its free queries or its descriptions' latest mean states.

    `learned` is what labels add to a described query. `variant` is added to that for the corpora
    that draw the lines between the categories elsewhere, and is not exported.
    """

    adjacency: Tensor
    vectors: Tensor

    def __init__(self, *, adjacency: Tensor, layout: QueryLayout, free: bool) -> None:
        super().__init__()
        count = adjacency.shape[-1]
        self.register_buffer("adjacency", adjacency)
        if free:
            queries = torch.randn(count, layout.size) * 0.02
            queries[:, -1] = 0
            self.vectors = nn.Parameter(queries)
        else:
            self.register_buffer("vectors", torch.zeros(count, layout.encoder_width))
            self.learned = nn.Parameter(torch.zeros(count, layout.size))
        self.variant = nn.Parameter(torch.zeros(count, layout.size))


class Network(nn.Module):
    """`parts` holds one module for each exported graph, under that graph's name.

    `entities` is exported as a table.
    """

    def __init__(
        self,
        *,
        transformer: Any,
        architecture: Architecture,
        adjacency: list[Tensor],
        entities: EntityEmbedding | FixedEntities | None = None,
    ) -> None:
        super().__init__()
        self.architecture = architecture
        encoder = Encoder(transformer=transformer, separator=architecture.separator)
        d, dropout = encoder.width, architecture.dropout
        layout = QueryLayout(encoder_width=d, width=architecture.width or d)
        hier_gcn = HierGcn(
            layout=layout,
            layers=architecture.layers,
            narrow=architecture.width is not None,
            residual=architecture.residual,
            dropout=dropout,
        )
        describer = Describer(layout=layout)
        polarity = PolarityHead(
            encoder_width=d,
            dropout=dropout,
            pairs=architecture.pairs,
            entities=entities is not None,
            conditioned=architecture.conditioned,
        )
        heads = nn.ModuleDict(
            {
                "tagger": Tagger(
                    encoder_width=d, dropout=dropout, others=architecture.other_taggers
                ),
                "polarity": polarity,
                "probe": Probe(encoder_width=d).requires_grad_(False),
                "match": SpanMatch(layout=layout, dropout=dropout),
                "categories": hier_gcn,
                "describer": describer,
                "expression": ExpressionPointer(encoder_width=d, dropout=dropout),
            }
        )
        heads.apply(_initialise)
        with torch.no_grad():
            describer.project.bias[-1] = PRIOR_LOGIT
        # Hier-GCN's sentiment vector and a pair's features are the pooler's output, so it moves.
        pooler = getattr(getattr(transformer, "pooler", None), "dense", None)
        if pooler is not None:
            if architecture.width is None:
                hier_gcn.pooler.load_state_dict(pooler.state_dict())
            if polarity.pooler:
                polarity.pooler.load_state_dict(pooler.state_dict())
            transformer.pooler = None
        self.entities = entities
        available = {"encoder": encoder, **heads}
        self.parts = nn.ModuleDict({name: available[name] for name in architecture.graphs})
        quicken_dropout(self.parts)
        free = architecture.queries == "free"
        self.schemes = nn.ModuleList(
            SchemeState(adjacency=graphs, layout=layout, free=free) for graphs in adjacency
        )

    def scheme(self, index: int, *, variant: bool = False) -> tuple[Tensor, Tensor]:
        """A scheme's queries (m, q) and adjacency (4, m, m)."""
        state = self.schemes[index]
        assert isinstance(state, SchemeState)
        describer = self._describer()
        queries = describer.queries(state.vectors) + state.learned if describer else state.vectors
        return queries + state.variant if variant else queries, state.adjacency

    @torch.no_grad()
    def set_scheme(self, index: int, queries: Tensor, adjacency: Tensor) -> None:
        """Make `scheme` return these."""
        state = self.schemes[index]
        assert isinstance(state, SchemeState)
        learned = state.learned if self._describer() else state.vectors
        learned += queries - self.scheme(index)[0]
        state.adjacency.copy_(adjacency)

    def describe(self, ids: Tensor, mask: Tensor) -> Tensor:
        """The queries (m, q) of descriptions (m, n), with gradients through the encoder."""
        describer = self._describer()
        assert describer is not None
        return describer.queries(_mean_states(self.parts["encoder"], ids, mask))

    @torch.no_grad()
    def read_descriptions(self, ids: Tensor, mask: Tensor, *, recentre: bool = True) -> None:
        """Encode every scheme's descriptions, stacked in order, with the encoder as it is now.

        No gradient flows through them: that would cost several times a batch of sentences.
        """
        describer, encoder = self._describer(), self.parts["encoder"]
        if describer is None:
            return
        was_training = encoder.training
        vectors = _mean_states(encoder.eval(), ids, mask)
        encoder.train(was_training)
        # A lone description is its own mean, and would be left with no direction at all.
        if recentre:
            describer.centre.copy_(vectors.mean(dim=0) if len(vectors) > 1 else vectors[0] * 0)
        targets = [state.get_buffer("vectors") for state in self.schemes]
        for target, part in zip(targets, vectors.split([len(t) for t in targets]), strict=True):
            target.copy_(part)

    def _describer(self) -> Describer | None:
        part = self.parts["describer"] if "describer" in self.parts else None  # noqa: SIM401
        return part if isinstance(part, Describer) else None


def _mean_states(encoder: nn.Module, ids: Tensor, mask: Tensor) -> Tensor:
    states: Tensor = encoder(ids, mask).float()
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Linear):
        nn.init.normal_(module.weight, std=0.02)
        if module.bias is not None:
            nn.init.zeros_(module.bias)
