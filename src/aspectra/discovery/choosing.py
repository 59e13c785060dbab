"""Choose the groups that become categories: those whose names are distinct, and true of them."""

from collections.abc import Mapping, Sequence

import numpy as np

from aspectra.arrays import Floats, Ints, unit
from aspectra.codebook.wording import topic_key
from aspectra.discovery.clustering import UNCLUSTERED
from aspectra.discovery.naming import Namer, Wording

FEWEST_CATEGORIES, MOST_CATEGORIES = 5, 25
# Two names whose places have this cosine are near-twins.
_TWIN_NAMES = 0.75
# So are two less alike, whose descriptions have one of their first phrases in common.
_RELATED_NAMES, _SAME_PHRASE, _MAIN_PHRASES = 0.4, 0.85, 5
# A name must fit this share as well as the median one.
_POOR_FIT = 0.6
# A name that fewer reviews use must fit better.
_WELL_USED, _RARE_FIT = 3, 0.9
# A description must fit this share of the opinions that it takes, by this cosine.
_TRUE_SHARE, _NEAR = 0.48, 0.5


def named_apart(namer: Namer, groups: Ints) -> list[tuple[Ints, Wording]]:
    """Each group that can be named. Those whose names would say the same are joined."""
    waiting = [
        np.flatnonzero(groups == group) for group in range(groups.max(initial=UNCLUSTERED) + 1)
    ]
    named: list[tuple[Ints, Wording]] = []
    while waiting:
        if wording := namer.word(members := waiting.pop(0)):
            twins = (i for i, (_, other) in enumerate(named) if _say_the_same(wording, other))
            if (twin := next(twins, None)) is None:
                named.append((members, wording))
            else:
                waiting.insert(0, np.concatenate([named.pop(twin)[0], members]))
    return named


def best_named(named: list[tuple[Ints, Wording]]) -> list[tuple[Ints, Wording]]:
    """A group that no name fits is a pile of odds and ends."""
    usual = np.median([wording.fit for _, wording in named] or [0])

    def fits(wording: Wording) -> bool:
        return bool(wording.fit >= usual * (_POOR_FIT if wording.uses >= _WELL_USED else _RARE_FIT))

    ranked = sorted(named, key=lambda each: -each[1].fit * np.log(len(each[0])))
    return [each for n, each in enumerate(ranked) if fits(each[1]) or n < FEWEST_CATEGORIES]


def true_to_name(wordings: Sequence[Wording], taken: Mapping[str, Floats]) -> list[str]:
    """The names to keep beside `overall`, of `wordings` that are in order of merit.

    `taken` has the vectors (n, 4, D) of the opinions that each takes, which may be far more than
    its own group. A description fits one whose topic or words are near one of its phrases.
    """
    shares = dict.fromkeys((wording.name for wording in wordings), 0.0)
    for wording in (each for each in wordings if each.name in taken):
        nearest = (unit(taken[wording.name]) @ wording.described.T).max(axis=(1, 2))
        shares[wording.name] = float(np.mean(nearest > _NEAR))
    least = min(_TRUE_SHARE, *sorted(shares.values(), reverse=True)[: FEWEST_CATEGORIES - 1])
    return [name for name in shares if shares[name] >= least][: MOST_CATEGORIES - 1]


def _say_the_same(one: Wording, other: Wording) -> bool:
    first, second = ({*map(topic_key, each.name.split(" and "))} for each in (one, other))
    alike = one.place @ other.place
    phrases = one.described[:_MAIN_PHRASES] @ other.described[:_MAIN_PHRASES].T
    overlap = alike > _RELATED_NAMES and phrases.max() > _SAME_PHRASE
    return bool(first & second or alike > _TWIN_NAMES or overlap)
