"""Fit a scheme's places to a codebook's examples, held close to the descriptions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aspectra.analysis.decoding.claims import Decoded
from aspectra.arrays import Floats, Ints, softmax
from aspectra.model.manifest import Filing
from aspectra.model.model import Model, Scheme

_HOLD = 30.0
_STEPS = 100


def filing_vectors(scheme: Scheme, vectors: Floats, no_category: Floats) -> tuple[Floats, Floats]:
    """What the places are multiplied with, (n, D + 1), and the logit that they must beat, (n,)."""
    filing = scheme.info.filing or Filing()
    weights = np.array([0, 1, filing.aspect, filing.expression], dtype=np.float32)
    asked = np.pad(weights @ vectors, [(0, 0), (0, 1)], constant_values=1)
    return asked, no_category + np.float32(filing.none)


def fit_to_examples(model: Model, scheme: Scheme, read: Sequence[Sequence[Decoded]]) -> Scheme:
    """`read` has the passages of each of the scheme's examples."""
    assert scheme.places is not None
    found = [(n, c) for n, passages in enumerate(read) for _, claims in passages for c in claims]
    if not found:
        return replace(scheme, examples=())
    owners = np.array([number for number, _ in found])
    asked, none = filing_vectors(
        scheme,
        np.array([claim.vectors for _, claim in found]),
        np.array([claim.no_category for _, claim in found], dtype=np.float32),
    )
    labels = np.array([row for row, _ in scheme.examples])[owners]
    return replace(scheme, places=_fit(scheme.places, asked, none, labels, owners), examples=())


def _fit(start: Floats, asked: Floats, none: Floats, labels: Ints, owners: Ints) -> Floats:
    wanted = np.eye(len(start))[labels]
    rate = 1 / (np.linalg.norm(asked, 2) ** 2 / 2 + _HOLD)
    places = start
    for _ in range(_STEPS):
        chances = softmax(np.column_stack([asked @ places.T, none]))[:, :-1]
        right = (chances * wanted).sum(axis=1) + 1e-9
        shares = right / np.bincount(owners, right)[owners]
        slope = ((chances - wanted) * shares[:, None]).T @ asked + _HOLD * (places - start)
        places = places - rate * slope
    return places.astype(np.float32)
