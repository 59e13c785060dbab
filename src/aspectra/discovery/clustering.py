"""The second stage: group opinions by their subject, into as many groups as they support."""

import numpy as np

from aspectra.arrays import Floats, Ints, unit

UNCLUSTERED = -1
_MOST_SEEDS = 200
_POINTS_PER_SEED = 3
_ROUNDS = 8
# Two groups whose members have this mean cosine are one subject.
_ALIKE = 0.4


def cluster(points: Floats, reviews: Ints, *, fewest: int, most: int, support: int) -> Ints:
    """Each unit vector's group, numbered from the largest, or `UNCLUSTERED`.

    k-means makes many small groups, and average linkage joins them. A group counts if `support`
    reviews speak of it. Joining stops early rather than leave under `fewest` of those.
    """
    labels = _seed_groups(points)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]

    def voices(rows: Ints) -> int:
        return len(set(reviews[rows].tolist()))

    means = np.array([points[rows].mean(axis=0) for rows in members])
    sizes = [voices(rows) for rows in members]
    while len(members) > 1:
        likeness = means @ means.T
        np.fill_diagonal(likeness, -np.inf)
        first, second = sorted(divmod(int(likeness.argmax()), len(members)))
        counted = sum(size >= support for size in sizes)
        loses_one = min(sizes[first], sizes[second]) >= support
        if likeness[first, second] < _ALIKE or (loses_one and counted <= fewest):
            break
        members[first] = np.concatenate([members[first], members.pop(second)])
        means[first], sizes[first] = points[members[first]].mean(axis=0), voices(members[first])
        means = np.delete(means, second, axis=0)
        del sizes[second]
    groups = np.full(len(points), UNCLUSTERED)
    kept = sorted((rows for rows in members if voices(rows) >= support), key=voices, reverse=True)
    for number, rows in enumerate(kept[:most]):
        groups[rows] = number
    return groups


def _seed_groups(points: Floats) -> Ints:
    """Spherical k-means. k-means++ seeds far from the others, which finds the rare subjects."""
    random = np.random.default_rng(0)
    seeds = [0]
    distances = np.maximum(1 - points @ points[0], 0).astype(np.float64) ** 2
    while len(seeds) < min(_MOST_SEEDS, len(points) // _POINTS_PER_SEED) and distances.sum() > 1e-6:
        seeds.append(int(random.choice(len(points), p=distances / distances.sum())))
        distances = np.minimum(distances, np.maximum(1 - points @ points[seeds[-1]], 0) ** 2)
    centres = points[seeds]
    for _ in range(_ROUNDS):
        labels: Ints = (points @ centres.T).argmax(axis=1)
        centres = unit(np.eye(len(centres), dtype=np.float32)[labels].T @ points)
    return labels
