"""Draw each epoch's batches, grouped by length."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from aspectra.analysis.heads import mark_spans
from aspectra.training.data.items import Categories, Item

# Lengths are sorted within pools of this many batches: little padding, but still mixed.
_POOL = 40
_INFERENCE_BATCH = 32


def draw_epoch(items: Sequence[Item], batch_size: int, seed: str) -> list[list[Item]]:
    chance = random.Random(seed)
    drawn = [
        item
        for item in items
        for _ in range(int(item.frequency) + (chance.random() < item.frequency % 1))
    ] or list(items[:1])
    chance.shuffle(drawn)
    batches = []
    for start in range(0, len(drawn), batch_size * _POOL):
        pool = sorted(drawn[start : start + batch_size * _POOL], key=lambda item: len(item.ids))
        batches += [pool[i : i + batch_size] for i in range(0, len(pool), batch_size)]
    chance.shuffle(batches)
    return batches


def pad(rows: Sequence[Sequence[int]], value: int, length: int | None = None) -> Tensor:
    padded = np.full((len(rows), length or max(map(len, rows))), value, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = np.frombuffer(row, np.uint8) if isinstance(row, bytes) else row
    return torch.from_numpy(padded)


def pad_ids(rows: Sequence[Sequence[int]], pad_id: int) -> tuple[Tensor, Tensor]:
    """Token ids (b, n), and the mask of the real ones."""
    ids = pad(rows, pad_id)
    return ids, torch.arange(ids.shape[1]) < torch.tensor([*map(len, rows)])[:, None]


def span_mask(spans: Sequence[range], states: Tensor) -> Tensor:
    """(k, n), with ones at each span's tokens."""
    return torch.from_numpy(mark_spans(spans, states)).to(states.device)


def category_targets(labels: Sequence[Categories], size: int) -> Tensor:
    """(len(labels), size, 3). A category with two polarities in one sentence gets half of each."""
    target = np.zeros((len(labels), size, 3), dtype=np.float32)
    for row, label in enumerate(labels):
        for category, polarity in label.present:
            target[row, category, polarity] = 1
    return torch.from_numpy(target / np.maximum(target.sum(axis=2, keepdims=True), 1))


@torch.no_grad()
def encode_all(encoder: nn.Module, rows: Sequence[tuple[int, ...]], pad_id: int) -> list[Tensor]:
    """The states (n, d) of each row, on the CPU. Rows that are equal are encoded once."""
    device = next(encoder.eval().parameters()).device
    distinct = sorted(dict.fromkeys(rows), key=len)
    found: dict[tuple[int, ...], Tensor] = {}
    for start in range(0, len(distinct), _INFERENCE_BATCH):
        batch = distinct[start : start + _INFERENCE_BATCH]
        states = encoder(*(each.to(device) for each in pad_ids(batch, pad_id))).float().cpu()
        found |= {ids: each[: len(ids)] for ids, each in zip(batch, states, strict=True)}
    return [found[ids] for ids in rows]
