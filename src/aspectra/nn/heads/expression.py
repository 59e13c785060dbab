"""Point at the words that carry one opinion.

Each token is scored as the expression's first and last, given that opinion's term, category and
polarity, so two opinions in a sentence get different answers. Token 0 stands for "none".

Shapes as in `spans`. A row of `spans` is zero for an opinion with no term, and a row of `keys`
(k, d), its category's attention query, is zero for one with no category. `polarities` is (k, 3).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTH = 96
# Nearness to the term fades over these many tokens.
_REACHES = (2.0, 5.0, 12.0)


class ExpressionPointer(nn.Module):
    def __init__(self, *, encoder_width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.token = nn.Linear(encoder_width, _WIDTH)
        self.opinion = nn.Linear(2 * encoder_width + 3, _WIDTH)
        self.place = nn.Linear(2 * len(_REACHES) + 2, _WIDTH)
        self.ends = nn.Linear(2 * _WIDTH, 2)

    def forward(
        self,
        states: Tensor,
        spans: Tensor,
        keys: Tensor,
        polarities: Tensor,
        mask: Tensor | None = None,
    ) -> Tensor:
        """Logits (k, n, 2) for the first token and the last."""
        scores = (keys[:, None, :] @ states.transpose(1, 2))[:, 0]
        if mask is not None:
            scores = scores.masked_fill(~mask, -torch.inf)
        attention = scores.softmax(dim=-1) * keys.abs().sum(dim=-1, keepdim=True).sign()
        weights = spans / spans.sum(dim=-1, keepdim=True).clamp(min=1)
        focus = (torch.stack([weights, attention], dim=1) @ states).flatten(1)
        opinion = self.opinion(torch.cat([self.dropout(focus), polarities], dim=-1))[:, None]
        token = self.token(self.dropout(states))
        # These few inputs would otherwise be drowned by the states' hundreds.
        place = 10 * self.place(torch.stack([attention, spans, *_nearness(spans)], dim=-1))
        hidden = torch.cat([functional.gelu(token + opinion + place), token * opinion.tanh()], -1)
        logits: Tensor = self.ends(hidden)
        return logits if mask is None else logits.masked_fill(~mask[..., None], -torch.inf)


def _nearness(spans: Tensor) -> list[Tensor]:
    """For each side of the term and each reach, (k, n): near 1 beside the term, and 0 far off."""
    passed, length = spans.cumsum(dim=-1), spans.sum(dim=-1, keepdim=True)
    before = (passed == 0) * length.sign()
    after = (passed == length) * (1 - spans) * length.sign()
    distance = before * (before.sum(-1, keepdim=True) - before.cumsum(-1) + 1)
    distance = distance + after * after.cumsum(-1)
    return [side * torch.exp(-distance / reach) for side in (before, after) for reach in _REACHES]


def expression_loss(logits: Tensor, ends: Tensor) -> Tensor:
    """-log of the probability of any right answer: (k,).

    ends (k, a, 2) are the first and last tokens of each answer, padded with -1.
    """
    log_p = logits.log_softmax(dim=1).gather(1, ends.clamp(min=0)).sum(dim=-1)
    return -log_p.masked_fill(ends[..., 0] < 0, -torch.inf).logsumexp(dim=1)
