"""The term tagger: outside, begin or inside, read at the first token of each word."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Tagger(nn.Module):
    """Corpora that mean something else by a term train one of the `others`, which no export has."""

    def __init__(self, *, encoder_width: int, dropout: float, others: int = 0) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.classify = nn.Linear(encoder_width, 3)
        self.others = nn.ModuleList(nn.Linear(encoder_width, 3) for _ in range(others))

    def forward(self, states: Tensor, outputs: Sequence[int] | None = None) -> Tensor:
        """states (b, n, d) -> logits (b, n, 3). `outputs` picks each row's; 0 is the main one."""
        states = self.dropout(states)
        if outputs is None:
            logits: Tensor = self.classify(states)
            return logits
        layers = [self.classify, *self.others]
        every = torch.stack([layer(states) for layer in layers], dim=1)
        return every[list(range(len(states))), list(outputs)]
