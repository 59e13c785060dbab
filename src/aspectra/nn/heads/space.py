"""The space that opinions, topics and descriptions share. D is its width."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Cosines times this are the topics' logits.
TOPIC_SHARPNESS = 25.0
# Offsets learn at a fraction of the heads' rate, so that a place stays near its description.
_PLIANCY = 0.3


def mean_states(states: Tensor, mask: Tensor | None) -> Tensor:
    """states (b, n, d), mask (b, n) -> (b, d)."""
    if mask is None:
        return states.mean(dim=1)
    return (states.float() * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


class PhraseHead(nn.Module):
    """Gives a short phrase its place, so that a user's categories need no second encoder."""

    def __init__(self, *, encoder_width: int, space_width: int) -> None:
        super().__init__()
        self.project = nn.Linear(encoder_width, space_width)

    def forward(self, states: Tensor, mask: Tensor | None = None) -> Tensor:
        """(b, n, d) -> (b, D), of length one."""
        return functional.normalize(self.project(mean_states(states, mask)).float(), dim=-1)


class Places(nn.Module):
    """Named places: where their words lie, and what the labels add to that."""

    described: Tensor

    def __init__(self, *, count: int, width: int, sharpness: float = 1.0) -> None:
        super().__init__()
        self.sharpness = sharpness
        self.register_buffer("described", torch.zeros(count, width))
        self.learned = nn.Parameter(torch.zeros(count, width))
        self.bias = nn.Parameter(torch.zeros(count))

    def table(self) -> Tensor:
        """(count, D + 1): each direction and its bias."""
        directions = functional.normalize(self.described + _PLIANCY * self.learned, dim=-1)
        return torch.cat([self.sharpness * directions, self.bias[:, None]], dim=1)

    def forward(self, vectors: Tensor) -> Tensor:
        """(k, D) -> logits (k, count)."""
        table = self.table()
        return (vectors @ table[:, :-1].T).float() + table[:, -1]

    @torch.no_grad()
    def set_rows(self, rows: slice, table: Tensor) -> None:
        """Make `table` return these."""
        self.described[rows] = functional.normalize(table[:, :-1], dim=-1)
        self.learned[rows] = 0
        self.bias[rows] = table[:, -1]
