"""Fit a scheme's places to a codebook's examples, held close to the descriptions.

It is a softmax regression on the examples' opinions, with a penalty on how far the places move.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from aspectra.analysis.decoding.claims import Decoded
from aspectra.analysis.decoding.shared_words import spelling_bonus, words_at
from aspectra.arrays import Floats, Ints, softmax
from aspectra.model.manifest import Filing
from aspectra.model.model import Scheme
from aspectra.model.schemes import describe_category

# The penalty on a place's move, in units of a vector's squared length.
_HOLD = 0.3
_STEPS = 60
_ANCHORS = 5
_LISTING = re.compile(r"[,;]|\b(?:and|or)\b")


def filing_vectors(scheme: Scheme, vectors: Floats, no_category: Floats) -> tuple[Floats, Floats]:
    """What the places are multiplied with, (n, D + 1), and the logit that they must beat, (n,)."""
    filing = scheme.info.filing or Filing()
    weights = np.array(filing.vector_weights, dtype=np.float32)
    asked = np.pad(weights @ vectors, [(0, 0), (0, 1)], constant_values=1)
    return asked, no_category + np.float32(filing.none)


def fit_to_examples(
    scheme: Scheme, read: Callable[[Iterable[str]], Iterable[Sequence[Decoded]]]
) -> Scheme:
    """`read` gives each text's passages. An example without an opinion teaches nothing."""
    assert scheme.places is not None
    rows, texts = zip(*scheme.examples, *_anchors(scheme), strict=True)
    found = [
        (number, claim, words_at(passage.reading.passage, (claim.subject[0], claim.expression)))
        for number, passages in enumerate(read(texts))
        for passage in passages
        for claim in passage.claims
    ]
    if not found:
        return replace(scheme, examples=())
    numbers, claims, said = zip(*found, strict=True)
    vectors = np.array([claim.vectors for claim in claims])
    asked, none = filing_vectors(scheme, vectors, np.array([c.no_category for c in claims]))
    owners, bonus = np.array(numbers), spelling_bonus(scheme, said)
    places = fit_places(scheme.places, asked, none, np.array(rows)[owners], owners, bonus)
    return replace(scheme, places=places, examples=())


def fit_places(
    start: Floats,
    asked: Floats,
    none: Floats,
    labels: Ints,
    owners: Ints,
    bonus: Floats | float = 0.0,
) -> Floats:
    """Places (m, D + 1) under which some opinion of each example falls in its category.

    `labels` and `owners` give each opinion's category and example, and `bonus` is added to its
    logits. The vectors are centred, so that a category learns what sets its examples apart, and not
    the domain that they all share.
    """
    centre = np.mean([asked[labels == label].mean(axis=0) for label in np.unique(labels)], axis=0)
    centred, before = asked - centre, asked @ start.T + bonus
    wanted = np.eye(len(start))[labels]
    hold = _HOLD * np.mean(asked**2) * asked.shape[1]
    rate = 1 / (np.linalg.norm(centred, 2) ** 2 / 2 + hold)
    move = ahead = np.zeros(start.shape)
    for step in range(_STEPS):  # Nesterov's gradient descent
        chances = softmax(np.column_stack([before + centred @ ahead.T, none]))[:, :-1]
        # An example's opinions share its weight, by how likely each is to be the one that is meant.
        right = (chances * wanted).sum(axis=1) + 1e-9
        shares = right / np.bincount(owners, right)[owners]
        errors = (chances - wanted) * shares[:, None]
        last, move = move, ahead - rate * (errors.T @ centred + hold * ahead)
        ahead = move + step / (step + 3) * (move - last)
    move[:, -1] -= move @ centre
    return (start + move).astype(np.float32)


def _anchors(scheme: Scheme) -> Iterator[tuple[int, str]]:
    """Examples made of each description, or a category with none would lose to those with some."""
    for row, category in enumerate(scheme.info.categories):
        listed = _LISTING.split(
            f"{describe_category(category.label).description},{category.description}"
        )
        parts = dict.fromkeys(part.strip().removeprefix("the ") for part in listed)
        for number, part in enumerate([*filter(None, parts)][:_ANCHORS]):
            yield row, f"The {part} is {'bad' if number % 2 else 'good'}."
