"""Dropout that is quick on a processor, where torch spends a random number on each unit."""

import torch
from torch import Tensor, nn


class ByteDropout(nn.Dropout):
    """Spends one random byte on each unit, so the rate is rounded to a 256th."""

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(self.p * 256)
        if not (self.training and 0 < dropped < 256 and input.device.type == "cpu"):
            return super().forward(input)
        count = input.numel()
        draws = torch.empty(count // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.uint8)[:count].view(input.shape) >= dropped
        return input * kept.to(input.dtype).mul_(256 / (256 - dropped))


def quicken_dropout(module: nn.Module) -> None:
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, ByteDropout(child.p).train(child.training))
