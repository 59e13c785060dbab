"""Any Hugging Face encoder, as a map from token ids to states."""

from typing import Any, Self

from torch import Tensor, nn


class Encoder(nn.Module):
    """With a `separator`, the tokens after its first occurrence are BERT's second segment."""

    def __init__(self, *, transformer: Any, separator: int | None = None) -> None:
        super().__init__()
        self.transformer = transformer
        self.width: int = transformer.config.hidden_size
        self.separator = (
            separator if getattr(transformer.config, "type_vocab_size", 0) > 1 else None
        )

    @property
    def word_vectors(self) -> Tensor:
        vectors: Tensor = self.transformer.get_input_embeddings().weight
        return vectors

    def settings(self) -> dict[str, Any]:
        config = self.transformer.config.to_diff_dict()
        return {key: config[key] for key in config if key not in ("id2label", "_name_or_path")}

    def give_up_pooler(self) -> nn.Module | None:
        dense: nn.Module | None = getattr(getattr(self.transformer, "pooler", None), "dense", None)
        if dense is not None:
            self.transformer.pooler = None
        return dense

    def train(self, mode: bool = True) -> Self:
        """An encoder that is wholly frozen gives fixed features, with no dropout."""
        return super().train(mode and any(p.requires_grad for p in self.parameters()))

    def freeze(self, *, word_embeddings: bool, layers: int) -> None:
        """No gradient is computed below the first layer that learns, which saves its time."""
        if word_embeddings:
            self.transformer.get_input_embeddings().requires_grad_(False)
        for name, parameter in self.transformer.named_parameters() if layers else ():
            depth = next((int(part) for part in name.split(".") if part.isdigit()), None)
            if name.startswith("embeddings.") or (depth is not None and depth < layers):
                parameter.requires_grad_(False)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """ids and mask (b, n) -> states (b, n, d)."""
        inputs = {"input_ids": ids, "attention_mask": mask}
        if self.separator is not None:
            ends = (ids == self.separator).long()
            inputs["token_type_ids"] = (ends.cumsum(dim=1) > ends).long()
        states: Tensor = self.transformer(**inputs).last_hidden_state
        return states
