"""An architecture, and the modules that it stands for."""

import copy
from dataclasses import asdict, dataclass
from typing import Any, Literal

import torch
from torch import nn

from aspectra.nn.baselines.categories import BASELINES, CategoryHead, Judge
from aspectra.nn.baselines.lstm import LstmEncoder
from aspectra.nn.baselines.sdgcn import Sdgcn
from aspectra.nn.baselines.tnet import TNet, Transform
from aspectra.nn.dropout import quicken_dropout
from aspectra.nn.encoder import Encoder
from aspectra.nn.entities.probe import Probe
from aspectra.nn.heads.expression import ExpressionPointer
from aspectra.nn.heads.hier_gcn import HierGcn, SentenceHierGcn
from aspectra.nn.heads.match import SpanMatch
from aspectra.nn.heads.opinion import OpinionHead
from aspectra.nn.heads.polarity import PolarityHead
from aspectra.nn.heads.queries import PRIOR_LOGIT, Describer, QueryLayout
from aspectra.nn.heads.space import PhraseHead
from aspectra.nn.heads.tagger import Tagger

TermHead = Literal["linear", "tnet", "tnet-att", "sdgcn"]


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
    term_head: TermHead = "linear"
    category_head: CategoryHead = "hier-gcn"
    transform: Transform = "LF"
    lstm_width: int = 50
    space_width: int | None = None  # only a model that finds expressions has a space
    topics: int = 0

    def stored(self) -> dict[str, Any]:
        """As a manifest holds it. One of format 1 has only the keys of that format."""
        fields = asdict(self) | {"graphs": list(self.graphs)}
        if self.space_width is None:
            del fields["space_width"], fields["topics"]
        return fields

    def layout(self, encoder_width: int) -> QueryLayout:
        return QueryLayout(encoder_width=encoder_width, width=self.width or encoder_width)


def make_parts(
    encoder: Encoder | LstmEncoder, architecture: Architecture, *, categories: int, entities: bool
) -> nn.ModuleDict:
    """One module for each graph. `categories` is the size of a baseline's one scheme."""
    d, dropout = encoder.width, architecture.dropout
    layout = architecture.layout(d)
    describer = Describer(layout=layout)
    heads = nn.ModuleDict(
        {
            "tagger": Tagger(encoder_width=d, dropout=dropout, others=architecture.other_taggers),
            "polarity": _term_head(architecture, d, entities),
            "probe": Probe(encoder_width=d).requires_grad_(False),
            "match": SpanMatch(layout=layout, dropout=dropout),
            "categories": _category_head(architecture, d, categories),
            "describer": describer,
            "expression": ExpressionPointer(encoder_width=d, dropout=dropout),
            "judge": Judge(encoder=nn.Identity(), width=d, dropout=dropout),
        }
    )
    if space := architecture.space_width:
        heads["expression_tagger"] = Tagger(encoder_width=d, dropout=dropout, others=1)
        heads["opinion"] = OpinionHead(encoder_width=d, space_width=space, dropout=dropout)
        heads["phrase"] = PhraseHead(encoder_width=d, space_width=space)
        heads["sentence"] = _hier_gcn(SentenceHierGcn, architecture, d)
    heads.apply(_initialise)
    with torch.no_grad():
        describer.project.bias[-1] = PRIOR_LOGIT
    # The papers' sentence vector is the output of BERT's pooler, so that moves into their heads.
    if isinstance(encoder, Encoder) and (pooler := encoder.give_up_pooler()):
        for name in ("polarity", "judge", *["categories"] * (architecture.width is None)):
            if own := getattr(heads[name], "pooler", None):
                own.load_state_dict(pooler.state_dict())
    if "judge" in architecture.graphs:
        heads["judge"].encoder = copy.deepcopy(encoder)
    available = {"encoder": encoder, **heads}
    parts = nn.ModuleDict({name: available[name] for name in architecture.graphs})
    quicken_dropout(parts)
    return parts


def _term_head(architecture: Architecture, d: int, entities: bool) -> nn.Module:
    kind, width, dropout = architecture.term_head, architecture.lstm_width, architecture.dropout
    if kind == "sdgcn":
        return Sdgcn(encoder_width=d, width=width, entities=entities, dropout=dropout)
    if kind == "linear":
        return PolarityHead(
            encoder_width=d,
            dropout=dropout,
            pairs=architecture.pairs,
            entities=entities,
            conditioned=architecture.conditioned,
        )
    return TNet(
        encoder_width=d,
        width=width,
        transform=architecture.transform,
        attention=kind == "tnet-att",
        entities=entities,
        dropout=dropout,
    )


def _category_head(architecture: Architecture, d: int, categories: int) -> nn.Module:
    if baseline := BASELINES.get(architecture.category_head):
        return baseline(width=d, categories=categories, dropout=architecture.dropout)
    return _hier_gcn(HierGcn, architecture, d)


def _hier_gcn(kind: type[HierGcn], architecture: Architecture, d: int) -> HierGcn:
    return kind(
        layout=architecture.layout(d),
        layers=architecture.layers,
        narrow=architecture.width is not None,
        residual=architecture.residual,
        dropout=architecture.dropout,
    )


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Linear):
        nn.init.normal_(module.weight, std=0.02)
        if module.bias is not None:
            nn.init.zeros_(module.bias)
