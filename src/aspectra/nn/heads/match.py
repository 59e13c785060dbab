"""Heads that read a term from its span, so that two occurrences of one word can differ.

Shapes: k spans, n tokens, m categories, d the encoder's width. `spans` (k, n) marks each span's
tokens with ones; `states` is (k, n, d), or (1, n, d) when the spans share a sentence.
"""

from torch import Tensor, nn

from aspectra.nn.heads.queries import QueryLayout


def pool_spans(states: Tensor, spans: Tensor) -> Tensor:
    """The mean state of each span: (k, d)."""
    weights = spans / spans.sum(dim=-1, keepdim=True)
    return (weights[:, None, :] @ states)[:, 0]


class SpanMatch(nn.Module):
    """Does this term stand for that category, given that the sentence has it?"""

    def __init__(self, *, layout: QueryLayout, dropout: float) -> None:
        super().__init__()
        self.layout = layout
        self.dropout = nn.Dropout(dropout)
        self.project = nn.Linear(layout.encoder_width, layout.width + 1)

    def forward(self, states: Tensor, spans: Tensor, queries: Tensor) -> Tensor:
        """queries (m, q) -> logits (k, m)."""
        projected: Tensor = self.project(self.dropout(pool_spans(states, spans)))
        return projected[:, :-1] @ self.layout.split(queries).match.T + projected[:, -1:]
