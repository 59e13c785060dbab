"""Guess how much of an opinion would go if a word were deleted.

It learns from sets of words that were really deleted, as in FastSHAP (Jethani et al. 2022): the
guesses of a set's words should add up to the drop that was measured.
"""

from torch import Tensor, nn
from torch.nn import functional

from aspectra.nn.explainers.opinion_features import Focus

# Three polarities, for a term and for an implied category.
KINDS = 6
_WIDTH = 96


class Ranker(nn.Module):
    def __init__(self, *, centre: Tensor) -> None:
        super().__init__()
        self.focus = Focus(centre=centre, width=_WIDTH, dropout=0.2)
        self.kind = nn.Linear(KINDS, _WIDTH)
        self.hidden = nn.Linear(_WIDTH, _WIDTH)
        self.effect = nn.Linear(_WIDTH, 1 + KINDS)

    def forward(self, states: Tensor, spans: Tensor, kinds: Tensor) -> Tensor:
        """kinds (k, 6) are one-hot. Returns (k, n); a word's effect is the sum over its tokens."""
        x = functional.gelu(self.focus(states, spans) + self.kind(kinds)[:, None, :])
        effects: Tensor = self.effect(x + functional.gelu(self.hidden(x)))
        # A word that supports praise undermines a complaint, so each kind has its own read-out too.
        return effects[..., 0] + (effects[..., 1:] * kinds[:, None, :]).sum(dim=-1)
