"""The network: one encoder, and whichever heads the labels can train."""

from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn

from aspectra.nn.architecture import Architecture, make_parts
from aspectra.nn.baselines.lstm import LstmEncoder
from aspectra.nn.encoder import Encoder
from aspectra.nn.entities.embedding import EntityEmbedding, FixedEntities
from aspectra.nn.heads.queries import PRIOR_LOGIT, Describer, QueryLayout
from aspectra.nn.heads.space import TOPIC_SHARPNESS, Places, mean_states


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

    `entities` is exported as a table. So are `topics`, and `places`, which has the categories of
    all the schemes in order.
    """

    def __init__(
        self,
        *,
        encoder: Encoder | LstmEncoder,
        architecture: Architecture,
        adjacency: list[Tensor],
        entities: EntityEmbedding | FixedEntities | None = None,
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.entities = entities
        count = adjacency[0].shape[-1] if adjacency else 1
        self.parts = make_parts(encoder, architecture, categories=count, entities=bool(entities))
        layout = architecture.layout(encoder.width)
        free = architecture.queries == "free"
        self.schemes = nn.ModuleList(
            SchemeState(adjacency=graphs, layout=layout, free=free) for graphs in adjacency
        )
        stops = [0, *accumulate(graphs.shape[-1] for graphs in adjacency)]
        self.scheme_rows = [slice(*pair) for pair in pairwise(stops)]
        self.places: Places | None = None
        self.topics: Places | None = None
        if width := architecture.space_width:
            self.places = Places(count=stops[-1], width=width)
            self.topics = Places(count=architecture.topics, width=width, sharpness=TOPIC_SHARPNESS)
            for state in self.schemes:
                state.get_parameter("vectors").data[:, -1] = PRIOR_LOGIT

    @property
    def encoder(self) -> Encoder | LstmEncoder:
        encoder = self.parts["encoder"]
        assert isinstance(encoder, Encoder | LstmEncoder)
        return encoder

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
        return describer.queries(mean_states(self.parts["encoder"](ids, mask), mask))

    @torch.no_grad()
    def read_descriptions(self, ids: Tensor, mask: Tensor, *, recentre: bool = True) -> None:
        """Encode every scheme's descriptions, stacked in order, with the encoder as it is now.

        No gradient flows through them: that would cost several times a batch of sentences.
        """
        describer, encoder = self._describer(), self.parts["encoder"]
        if describer is None:
            return
        was_training = encoder.training
        vectors = mean_states(encoder.eval()(ids, mask), mask)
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
