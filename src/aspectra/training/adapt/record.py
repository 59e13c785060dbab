"""The record of an adaptation, which needs no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Adaptation:
    """What `adapt` did. The losses are per masked token, on reviews that it did not train on."""

    encoder: str
    reviews: int
    held_out: int
    steps: int
    loss_before: float
    loss_after: float
