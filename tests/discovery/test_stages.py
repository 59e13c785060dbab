"""Each stage of discovery, on made-up vectors."""

import numpy as np
import pytest

from aspectra import AspectraError, discover
from aspectra.analysis.pipeline import Request
from aspectra.arrays import unit
from aspectra.discovery.clustering import UNCLUSTERED, cluster
from aspectra.discovery.vectors import MOST_TEXTS, sample

from helpers import EXAMPLE, TINY_MODEL, Notes

WIDTH = 64


def blobs(*sizes, shared=0.0):
    """Points around a direction for each size. All directions have `shared` in common."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    centres = np.eye(WIDTH)[truth] + shared * np.eye(WIDTH)[-1]
    noise = np.random.default_rng(0).normal(0, 0.05, centres.shape)
    return unit((centres + noise).astype(np.float32)), truth


def grouped(points, reviews=None, **limits):
    reviews = np.arange(len(points)) if reviews is None else reviews
    return cluster(points, reviews, **{"fewest": 2, "most": 24, "support": 5} | limits)


def test_a_rare_subject_stays_apart_and_a_common_one_whole():
    points, truth = blobs(900, 300, 60, 10, 2)
    assert grouped(points).tolist() == [UNCLUSTERED if t == 4 else t for t in truth]


def test_one_talkative_review_makes_no_subject():
    points, truth = blobs(30, 20, 10)
    reviews = np.where(truth == 2, 999, np.arange(len(truth)))
    assert set(grouped(points, reviews)[truth == 2]) == {UNCLUSTERED}


def test_the_number_of_groups_stays_within_its_limits():
    assert grouped(blobs(*[10] * 30)[0]).max() + 1 == 24
    alike = blobs(*[20] * 6, shared=2)[0]
    assert [grouped(alike, fewest=fewest).max() + 1 for fewest in (1, 5)] == [1, 5]


def test_a_big_file_is_sampled_alike_in_any_order():
    requests = [Request(f"Review {number}") for number in range(MOST_TEXTS + 500)]
    notes = Notes()
    chosen = sample(requests, notes)
    assert notes.has("a sample of 4,000 of the 4,500 texts")
    assert sample(reversed(requests), notes) == chosen
    assert len(set(chosen) & set(requests[-500:])) > 400


def test_repeats_and_non_answers_are_left_out_without_a_word():
    notes = Notes()
    assert sample(map(Request, ["Slow", "N/A", "", "Slow"]), notes) == [Request("Slow")]
    assert notes.notes == []


def test_a_model_without_topics_and_a_wrong_ending_are_refused(tmp_path):
    with pytest.raises(AspectraError, match="has no topics"):
        discover(EXAMPLE, model=TINY_MODEL)
    with pytest.raises(AspectraError, match=r"must end in \.toml"):
        discover(EXAMPLE, tmp_path / "codebook.csv")
