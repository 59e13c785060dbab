"""Fit a scheme's places to a codebook's examples, held close to the descriptions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from aspectra.analysis.decoding.claims import Decoded
from aspectra.arrays import Floats, softmax
from aspectra.model.manifest import Filing
from aspectra.model.model import Model, Scheme

Ints = NDArray[np.int64]

_HOLD = 30.0
_STEPS = 100


def fit_to_examples(model: Model, scheme: Scheme, read: Sequence[Sequence[Decoded]]) -> Scheme:
    """`read` has the passages of each of the scheme's examples."""
    assert scheme.places is not None
    filing = scheme.info.filing or Filing()
    weights = np.array([0, 1, filing.aspect, filing.expression], dtype=np.float32)
    vectors, none, owners = [], [], []
    for number, passages in enumerate(read):
        for claim in (claim for _, claims in passages for claim in claims if claim.vectors):
            vectors.append(weights @ np.array(claim.vectors))
            none.append(claim.no_category + filing.none)
            owners.append(number)
    if not vectors:
        return replace(scheme, examples=())
    labels = np.array([row for row, _ in scheme.examples])[owners]
    places = _fit(scheme.places, np.array(vectors), np.array(none), labels, np.array(owners))
    return replace(scheme, places=places, examples=())


def _fit(start: Floats, vectors: Floats, none: Floats, labels: Ints, owners: Ints) -> Floats:
    asked = np.pad(vectors, [(0, 0), (0, 1)])
    wanted = np.eye(len(start))[labels]
    rate = 1 / (np.linalg.norm(asked, 2) ** 2 / 2 + _HOLD)
    places = start
    for _ in range(_STEPS):
        chances = softmax(np.column_stack([asked @ places.T + start[:, -1], none]))[:, :-1]
        right = (chances * wanted).sum(axis=1) + 1e-9
        shares = right / np.bincount(owners, right)[owners]
        slope = ((chances - wanted) * shares[:, None]).T @ asked + _HOLD * (places - start)
        places = places - rate * slope
    return places.astype(np.float32)
