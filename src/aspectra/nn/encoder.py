"""Any Hugging Face encoder, as a map from token ids to states."""

from typing import Any

from torch import Tensor, nn


class Encoder(nn.Module):
    def __init__(self, *, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer
        self.width: int = transformer.config.hidden_size

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """ids and mask (b, n) -> states (b, n, d)."""
        states: Tensor = self.transformer(input_ids=ids, attention_mask=mask).last_hidden_state
        return states
