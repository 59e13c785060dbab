"""Bidirectional LSTMs over padded rows, and an encoder that is one over word vectors.

Padding is kept out by moving tokens with `gather`, because packed sequences do not trace to ONNX.
Shapes: b rows, n tokens. `marks` (b, n) has ones on one unbroken stretch of each row.
"""

from typing import Any

import torch
from torch import Tensor, nn


def places(marks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each token's position (b, n), and the first and last marked position (b, 1)."""
    position = torch.ones_like(marks).cumsum(dim=1) - 1
    first = (marks.cumsum(dim=1) == 0).to(marks.dtype).sum(dim=1, keepdim=True)
    return position, first, first + marks.sum(dim=1, keepdim=True) - 1


def masked_softmax(scores: Tensor, marks: Tensor) -> Tensor:
    return scores.masked_fill(marks == 0, -torch.inf).softmax(dim=-1)


class BiLstm(nn.Module):
    def __init__(self, *, inputs: int, width: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(inputs, width, batch_first=True)
        self.back = nn.LSTM(inputs, width, batch_first=True)

    def forward(self, x: Tensor, marks: Tensor) -> Tensor:
        """Read only the marked tokens of x (b, n, d). Their states stay in place: (b, n, 2w)."""
        position, first, last = places(marks)

        def take(rows: Tensor, index: Tensor) -> Tensor:
            inside = torch.minimum(index.clamp(min=0), position[:, -1:]).long()
            return rows.gather(1, inside[..., None].expand(-1, -1, rows.shape[-1]))

        ahead = take(self.ahead(take(x, first + position))[0], position - first)
        back = take(self.back(take(x, last - position))[0], last - position)
        return torch.cat([ahead, back], dim=-1) * marks[..., None]


class LstmEncoder(nn.Module):
    """Stands in for `Encoder`. With `with_words`, each state is followed by its word's vector."""

    def __init__(self, *, vectors: Tensor, width: int, dropout: float, with_words: bool) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(vectors, freeze=False)
        self.dropout = nn.Dropout(dropout)
        self.lstm = BiLstm(inputs=vectors.shape[1], width=width)
        self.with_words = with_words
        self.width: int = 2 * width + vectors.shape[1] * with_words

    @property
    def word_vectors(self) -> Tensor:
        vectors: Tensor = self.words.weight
        return vectors

    def settings(self) -> dict[str, Any]:
        return {"lstm": self.lstm.ahead.hidden_size, "words": list(self.word_vectors.shape)}

    def freeze(self, *, word_embeddings: bool, layers: int) -> None:
        self.words.requires_grad_(not word_embeddings)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """ids and mask (b, n) -> states (b, n, d)."""
        words = self.dropout(self.words(ids))
        states: Tensor = self.lstm(words, (torch.ones_like(ids) if mask is None else mask).float())
        return torch.cat([states, words], dim=-1) if self.with_words else states
