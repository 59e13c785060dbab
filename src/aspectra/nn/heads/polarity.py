"""A term's polarity, from the text and, as in AR-BERT's section 3.3, from its entity.

    logits = W [h ; z] + b = W_h h + W_z z + b

h is the mean state of the term's span or, for a (sentence, term) pair, BERT's pooled [CLS] state.
W_z z does not depend on the sentence, so in the paper the graph is a bias for each entity. With
`conditioned`, z also asks a question of the sentence:

    h <- h + V sum_t softmax_t((Q z + q) . h_t) h_t

Shapes as in `spans`; `entities` is (k, 100), with zeros for a term that has no link.
"""

import torch
from torch import Tensor, nn

from aspectra.nn.entities.embedding import ENTITY_WIDTH
from aspectra.nn.heads.match import pool_spans


class PolarityHead(nn.Module):
    def __init__(
        self, *, encoder_width: int, dropout: float, pairs: bool, entities: bool, conditioned: bool
    ) -> None:
        super().__init__()
        d = encoder_width
        self.dropout = nn.Dropout(dropout)
        self.classify = nn.Linear(d, 3)
        self.pooler = nn.Linear(d, d) if pairs else None
        self.entity = nn.Linear(ENTITY_WIDTH, 3, bias=False) if entities else None
        self.ask = nn.Linear(ENTITY_WIDTH, d) if conditioned else None
        self.answer = nn.Linear(d, d) if conditioned else None

    def forward(
        self,
        states: Tensor,
        spans: Tensor,
        entities: Tensor | None = None,
        mask: Tensor | None = None,
        together: Tensor | None = None,
    ) -> Tensor:
        """Polarity logits (k, 3). Only SDGCN reads `together`."""
        return self.decide(self.read(states, spans, entities, mask), entities)

    def read(
        self, states: Tensor, spans: Tensor, entities: Tensor | None, mask: Tensor | None
    ) -> Tensor:
        """h, the text's features: (k, d)."""
        h = torch.tanh(self.pooler(states[:, 0])) if self.pooler else pool_spans(states, spans)
        if self.ask and self.answer:
            scores = self.ask(entities)[:, None, :] @ states.transpose(1, 2)
            if mask is not None:
                scores = scores.masked_fill(~mask[:, None, :], -torch.inf)
            h = h + self.answer((scores.softmax(dim=-1) @ states)[:, 0])
        return h

    def reads(self, spans: Tensor) -> Tensor:
        """Marks (k, n) on the tokens that h is made from."""
        return (torch.ones_like(spans).cumsum(dim=1) == 1).float() if self.pooler else spans

    def decide(self, h: Tensor, entities: Tensor | None) -> Tensor:
        """M_o of section 3.5."""
        logits: Tensor = self.classify(self.dropout(h))
        return logits + self.entity(self.dropout(entities)) if self.entity else logits
