"""Fit a scheme's places to a codebook's examples, held close to the descriptions.

It is a softmax regression on the examples' opinions, with a penalty on how far the places move.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from aspectra.analysis.decoding.claims import Decoded
from aspectra.analysis.decoding.shared_words import spelling_bonus, words_at
from aspectra.arrays import Floats, Ints, softmax, unit
from aspectra.model.manifest import Category, Filing
from aspectra.model.model import Scheme
from aspectra.model.schemes import describe_category, is_code

# The penalty on a place's move, in units of a vector's squared length.
_HOLD = 0.15
_STEPS = 60
# Described categories are too sure of themselves, so an example that they file rightly would
# otherwise teach nothing.
_TEMPERATURE = 2.0
# An example counts half if its category has this much probability: with one opinion, and with more.
_DOUBT_OF_ONE, _DOUBT_OF_SEVERAL = 0.03, 0.5
_ANCHORS, _ANCHOR_WEIGHT = 5, 0.3
# Labelled sentences, taken at random, beat "none of these" by less than the first.
_USUAL_MARGIN, _STRICTEST = 6.0, 4.5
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
    labels, given = np.array(rows)[owners], owners < len(scheme.examples)
    weights = np.where(given, 1, _ANCHOR_WEIGHT)
    start = scheme.places.copy()
    for row in np.unique(labels[given]).tolist():
        if _is_undescribed(scheme.info.categories[row]):
            # With all that opinions share, it would outbid every described category.
            topics = vectors[:, 0]
            start[row, :-1] = unit(topics[labels == row].mean(axis=0) - topics.mean(axis=0) / 2)
    places = fit_places(start, asked, none, labels, owners, bonus, weights)
    if len({row for row, _ in scheme.examples}) == len(places):
        margins = (asked @ start.T + bonus)[np.arange(len(labels)), labels] - none
        places[:, -1] -= strictness(margins[given], owners[given])
    return replace(scheme, places=places, examples=())


def strictness(margins: Floats, owners: Ints) -> float:
    """By how much more an opinion must beat "none of these", if every category has examples.

    Examples that all fit closely mark out narrow categories, which should not take the odds and
    ends. `margins` are by how much each of their opinions beats it.
    """
    best = [margins[owners == owner].max() for owner in np.unique(owners)]
    return float(np.clip(np.median(best or [0]) - _USUAL_MARGIN, 0, _STRICTEST))


def fit_places(
    start: Floats,
    asked: Floats,
    none: Floats,
    labels: Ints,
    owners: Ints,
    bonus: Floats | float = 0.0,
    weights: Floats | float = 1.0,
) -> Floats:
    """Places (m, D + 1) under which some opinion of each example falls in its category.

    `labels`, `owners` and `weights` give each opinion's category, example and weight, and `bonus`
    is added to its logits. An example's other opinions are held to what the descriptions make of
    them, or rare categories, which get as many examples as common ones, would take too much.
    """
    # Centred, a category learns what sets its examples apart, and not the domain that all share.
    centre = np.mean([asked[labels == label].mean(axis=0) for label in np.unique(labels)], axis=0)
    centred, before = asked - centre, asked @ start.T + bonus

    def chances_after(move: Floats) -> Floats:
        logits: Floats = np.column_stack([before + centred @ move.T, none])
        return softmax(logits / np.float32(_TEMPERATURE))[:, :-1]

    wanted = np.eye(len(start))[labels]
    hold = _HOLD * np.mean(asked**2) * asked.shape[1]
    rate = 1 / (np.linalg.norm(centred, 2) ** 2 / (2 * _TEMPERATURE) + hold)
    move = ahead = np.zeros_like(start)
    described = chances_after(move)
    for step in range(_STEPS):  # Nesterov's gradient descent
        chances = chances_after(ahead)
        meant = (weights * _meant((chances * wanted).sum(axis=1), owners))[:, None]
        errors = chances - meant * wanted - (1 - meant) * described
        last, move = move, ahead - rate * (errors.T @ centred + hold * ahead)
        ahead = move + step / (step + 3) * (move - last)
    move[:, -1] -= move @ centre
    return (start + move).astype(np.float32)


def _meant(right: Floats, owners: Ints) -> Floats:
    """How likely each opinion is to be the one for which its example was chosen.

    `right` is its probability of the example's category. If all are far from that, the one that
    was meant may have been missed.
    """
    sharp = right.astype(float) ** _TEMPERATURE + 1e-30
    total = np.bincount(owners, right)[owners]
    doubt = np.where(np.bincount(owners)[owners] > 1, _DOUBT_OF_SEVERAL, _DOUBT_OF_ONE)
    meant: Floats = sharp / np.bincount(owners, sharp)[owners] * total / (total + doubt)
    return meant


def _is_undescribed(category: Category) -> bool:
    """Then only its examples can say where it lies. "UI" is short, but no code."""
    return is_code(category.description) and not category.description.isalpha()


def _anchors(scheme: Scheme) -> Iterator[tuple[int, str]]:
    """Examples made of each description, or a category with none would lose to those with some."""
    for row, category in enumerate(scheme.info.categories):
        if _is_undescribed(category):
            continue
        listed = _LISTING.split(
            f"{describe_category(category.label).description},{category.description}"
        )
        parts = dict.fromkeys(part.strip().removeprefix("the ") for part in listed)
        for number, part in enumerate([*filter(None, parts)][:_ANCHORS]):
            yield row, f"The {part} is {'bad' if number % 2 else 'good'}."
