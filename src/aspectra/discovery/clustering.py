"""The second stage: group opinions by their subject, into as many groups as they support."""

import numpy as np

from aspectra.arrays import Floats, Ints, unit

UNCLUSTERED = -1
_MOST_SEEDS = 200
_POINTS_PER_SEED = 3
_POINTS_PER_GROUP = 8
_ROUNDS = 6
# Ward's linkage has the power 1, at which a rare subject is swallowed before a common one is whole.
_SIZE_POWER = 0.5
# Two groups whose centres have this cosine are near-twins.
_TWINS = 0.65
# A point is in no group if its cosine with the nearest centre is under this.
_STRAY = 0.3


def cluster(points: Floats, reviews: Ints, *, fewest: int, most: int, support: int) -> Ints:
    """Each unit vector's group, numbered from the largest, or `UNCLUSTERED`.

    k-means makes many small groups, which are joined until there are at `most` as many as the
    points can fill. Near-twins are then joined while over `fewest` are left. A group counts if
    `support` reviews speak of it.
    """
    wanted = min(most, max(fewest, len(points) // _POINTS_PER_GROUP + fewest))
    groups = _settle(points, points[_seeds(points)])
    groups = _settle(points, _join(points, groups, wanted, wanted))
    centres = _join(points, groups, fewest, wanted)
    likeness = points @ centres.T
    groups = np.where(likeness.max(axis=1) < _STRAY, UNCLUSTERED, likeness.argmax(axis=1))
    voices = np.array([len(set(reviews[groups == g].tolist())) for g in range(len(centres))])
    ranks = np.argsort(np.argsort(-voices, kind="stable"))
    numbers: Ints = np.append(np.where(voices < support, UNCLUSTERED, ranks), UNCLUSTERED)[groups]
    return numbers


def _seeds(points: Floats) -> list[int]:
    """k-means++, which seeds far from the other seeds, and so finds the rare subjects."""
    random, seeds = np.random.default_rng(0), [0]
    gaps = np.full(len(points), np.inf)
    while len(seeds) < min(_MOST_SEEDS, len(points) // _POINTS_PER_SEED):
        gaps = np.minimum(gaps, (1 - points @ points[seeds[-1]]) ** 2 + 1e-12)
        seeds.append(int(random.choice(len(points), p=gaps / gaps.sum())))
    return seeds


def _settle(points: Floats, centres: Floats) -> Ints:
    """Spherical k-means."""
    for _ in range(_ROUNDS):
        groups: Ints = (points @ centres.T).argmax(axis=1)
        centres = unit(_sums(points, groups)[0])
    return groups


def _sums(points: Floats, groups: Ints) -> tuple[Floats, Floats]:
    members = (groups == np.unique(groups)[:, None]).astype(np.float32)
    return members @ points, members.sum(axis=1)


def _join(points: Floats, groups: Ints, fewest: int, most: int) -> Floats:
    """The centres that are left: at `most` that many, and no twins unless there are `fewest`."""
    sums, sizes = _sums(points, groups)
    while len(sums) > fewest:
        costs = 1 - unit(sums) @ unit(sums).T
        np.fill_diagonal(costs, np.inf)
        if len(sums) > most:
            costs *= (np.outer(sizes, sizes) / np.add.outer(sizes, sizes)) ** _SIZE_POWER
        elif costs.min() > 1 - _TWINS:
            break
        first, second = divmod(int(costs.argmin()), len(sums))
        sums[first] += sums[second]
        sizes[first] += sizes[second]
        sums, sizes = np.delete(sums, second, axis=0), np.delete(sizes, second)
    return unit(sums)
