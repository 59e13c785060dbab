"""The term tagger: outside, begin or inside, read at the first token of each word."""

from torch import Tensor, nn


class Tagger(nn.Module):
    def __init__(self, *, encoder_width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.classify = nn.Linear(encoder_width, 3)

    def forward(self, states: Tensor) -> Tensor:
        """states (b, n, d) -> logits (b, n, 3)."""
        logits: Tensor = self.classify(self.dropout(states))
        return logits
