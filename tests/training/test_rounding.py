import numpy as np
import pytest

from aspectra.arrays import Int8Rows
from aspectra.training.export.int8_levels import LINEAR_LIMIT, Seen, input_levels, round_weight


def test_an_outlier_channel_gives_half_its_excess_to_the_weights():
    seen = Seen.of(np.float32([[1, -1, 16]])) + Seen.of(np.float32([[-1, 1, 0]]))
    factors, step, zero = input_levels(seen)
    assert factors.tolist() == [1, 1, 0.25]
    # The scaled inputs run from -1 to 4, and a tenth is added for headroom.
    assert (step, zero) == (pytest.approx(5.5 / 255), 51)


def test_a_channel_makes_up_for_the_rounding_of_its_twin():
    """Two inputs are always equal, so only the sum of their weights, 0.8, matters."""
    seen = Seen.of(np.float32([[1, 0, 0], [0, 1, 1]]))
    rounded = round_weight(np.float32([[64, 0.4, 0.4]]), seen, np.ones(3, np.float32))
    assert rounded.rows().tolist() == [[64, 1, 0]]


def test_the_outputs_are_closer_than_with_the_nearest_levels():
    random = np.random.default_rng(0)
    inputs = (random.normal(size=(2000, 40)) @ random.normal(size=(40, 300))).astype(np.float32)
    weight = random.normal(size=(8, 300)).astype(np.float32)
    ours = round_weight(weight, Seen.of(inputs[:1000]), np.ones(300, np.float32))
    errors = [
        np.linalg.norm(inputs[1000:] @ (rounded.rows() - weight).T)
        for rounded in (ours, Int8Rows.of(weight, LINEAR_LIMIT))
    ]
    assert errors[0] < errors[1] / 2
    assert np.abs(ours.values).max() <= LINEAR_LIMIT
