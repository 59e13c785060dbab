"""TNet-ATT's self-supervised attention (Tang et al., ACL 2019), inside the one training loop.

The first half of a run is a plain stretch and then some rounds. Each round starts by taking every
example's most attended word, unless its attention is diffuse. The word is "active" if the model is
right and "misleading" if it is wrong, and is hidden for the rest of the rounds. The second half
trains on the whole text, and pulls attention towards the active words and off the misleading ones.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.nn.baselines.tnet import TNet
from aspectra.training.data.batches import pad_ids, span_mask
from aspectra.training.data.items import Item
from aspectra.training.fit.setup import Setup

MINING_SHARE = 0.5
_DIFFUSE_BITS = 4.0
_BATCH = 256


def attention_loss(attention: Tensor, mined: Tensor) -> Tensor:
    """`mined` (k, n) is 1 at active words and -1 at misleading ones. Returns (k,)."""
    active = (mined > 0).to(attention.dtype)
    wanted = active / active.sum(dim=1, keepdim=True).clamp(min=1)
    return ((attention - wanted).square() * (mined != 0)).sum(dim=1)


class MiningObjective(nn.Module):
    """What has been mined is a buffer of the network, so that a checkpoint holds it."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.network, self._settings, self._pad_id = (
            setup.network,
            setup.recipe.tnet,
            setup.base.pad_id,
        )
        self._examples = [(item.ids, *label) for item in setup.items for label in item.polarities]
        self._numbers = {example: number for number, example in enumerate(self._examples)}
        shape = (len(self._examples), setup.recipe.max_tokens)
        self.network.register_buffer("mined", torch.zeros(shape, device=setup.device))
        self._hiding = True

    def before_step(self, step: int, total: int) -> None:
        rounds, end = self._settings.rounds, int(total * MINING_SHARE)
        self._hiding = step < end
        if step in [end * number // (rounds + 1) for number in range(1, rounds + 1)]:
            self._mine()

    def forward(self, batch: Sequence[Item]) -> Tensor:
        numbers = [self._numbers[item.ids, *label] for item in batch for label in item.polarities]
        logits, attention, target, mined = self._read(numbers)
        loss = functional.cross_entropy(logits, target)
        if self._hiding:
            return loss
        return loss + self._settings.attention_weight * attention_loss(attention, mined).mean()

    @torch.no_grad()
    def _mine(self) -> None:
        self.eval()
        for start in range(0, len(self._examples), _BATCH):
            numbers = torch.arange(start, min(start + _BATCH, len(self._examples)))
            logits, attention, target, mined = self._read(numbers.tolist())
            bits = -torch.special.xlogy(attention, attention).sum(dim=1) / torch.tensor(2.0).log()
            most, word = (attention * (mined == 0)).max(dim=1)
            verdict = torch.where(logits.argmax(dim=1) == target, 1, -1)
            verdict *= (bits < _DIFFUSE_BITS) & (most > 0)
            self.network.get_buffer("mined")[numbers, word] += verdict

    def _read(self, numbers: Sequence[int]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The examples' logits, attention, labels and mined words."""
        rows, spans, labels = zip(*(self._examples[number] for number in numbers), strict=True)
        all_mined, head = self.network.get_buffer("mined"), self.network.parts["polarity"]
        assert isinstance(head, TNet)
        ids, mask = (each.to(all_mined.device) for each in pad_ids(rows, self._pad_id))
        mined = all_mined[list(numbers), : ids.shape[1]]
        shown = ids.masked_fill(mined != 0, self._pad_id) if self._hiding else ids
        states = self.network.parts["encoder"](shown, mask)
        logits, attention = head.attending(states, span_mask(spans, states), None, mask)
        return logits, attention, torch.tensor(labels, device=ids.device), mined
