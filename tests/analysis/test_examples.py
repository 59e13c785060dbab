"""Fitting places to examples, on made-up vectors."""

import numpy as np

from aspectra.analysis.examples import fit_places, strictness

# Three described categories, a word that no description has, the domain, and the bias.
A, B, C, JARGON, DOMAIN, ONE = np.eye(6, dtype=np.float32)
START = np.array([A, B, C])
NONE = 3.0


def fitted(*examples):
    """An example is its category, and then each of its opinions."""
    rows = [(n, label, v) for n, (label, *vectors) in enumerate(examples) for v in vectors]
    owners, labels, vectors = map(np.array, zip(*rows, strict=True))
    return fit_places(START, asked(vectors), np.full(len(rows), NONE), labels, owners)


def asked(vectors):
    return 8 * (np.array(vectors) + DOMAIN) + ONE


def filed(places, *vectors):
    logits = asked(vectors) @ places.T
    return [int(each.argmax()) if each.max() > NONE else None for each in logits]


def test_examples_teach_what_a_description_lacks_and_nothing_else():
    unknown = [JARGON, B, C, 0 * A]
    assert filed(START, *unknown) == [None, 1, 2, None]
    places = fitted(*[(1, JARGON)] * 10, *[(0, A), (1, B), (2, C)] * 3)
    assert filed(places, *unknown, A) == [1, 1, 2, None, 0]


def test_another_opinion_in_an_example_keeps_its_category():
    places = fitted(*[(1, B, C)] * 10, (0, A), (2, C))
    assert filed(places, A, B, C) == [0, 1, 2]


def test_one_wrong_example_does_not_outweigh_a_description():
    assert filed(fitted((0, B), (0, A), (1, B), (2, C)), A, B, C) == [0, 1, 2]


def test_an_example_whose_opinions_are_all_about_other_things_changes_none_of_them():
    places = fitted(*[(1, A, C)] * 10, *[(1, B)] * 3, (0, A), (2, C))
    assert filed(places, A, B, C) == [0, 1, 2]


def test_only_examples_that_fit_closely_make_a_codebook_strict():
    owners = np.array([0, 0, 1, 2])
    assert strictness(np.array([-9.0, 8, 7, 20]), owners) == 2  # the median of 8, 7 and 20, less 6
    assert strictness(np.array([1.0, 3, 5, 20]), owners) == 0
    assert strictness(np.full(4, 30.0), owners) == 4.5
