from dataclasses import replace

import numpy as np

from aspectra.model.manifest import SchemeInfo
from aspectra.model.model import Scheme
from aspectra.model.schemes import describe_category
from aspectra.summary.category_advice import CategoryAdvice

from helpers import made_up_result

APART = np.eye(3, 4, dtype=np.float32)


def advice(places=APART, names=("staff", "seats", "food"), **counts):
    info = SchemeInfo(name="custom", categories=tuple(map(describe_category, names)))
    watching = CategoryAdvice(Scheme(info, None, None, places))
    for name, count in counts.items():
        result = made_up_result(1, (name, name if name in names else None, "negative"))
        for _ in range(count):
            watching.add(result)
        watching.add(replace(result, duplicate_of=1))
    return watching


def test_sound_categories_and_small_files_get_no_advice():
    for watching in (advice(staff=10, seats=8, food=5, wifi=1), advice(staff=10, wifi=5)):
        assert (list(watching.warnings()), watching.note()) == ([], None)


def test_a_category_that_takes_most_or_none_is_named():
    most, none = advice(staff=30, seats=10).warnings()
    assert most.startswith("'staff' takes most opinions (75%)")
    assert none.startswith("No opinion fell under 'food'.")
    assert not list(advice(names=("overall", "a", "b"), overall=30, a=1, b=1).warnings())


def test_near_twins_are_named():
    places = np.array([[1, 0, 0, 9], [0, 1, 0, 9], [0.95, 0, 0.3, 0]], dtype=np.float32)
    [warning] = advice(places, staff=10, seats=10, food=10).warnings()
    assert warning.startswith("It is hard to tell 'staff' from 'food'.")


def test_the_commonest_topics_without_a_category_are_named():
    note = advice(staff=10, seats=10, food=10, wifi=3, baggage=7, pens=1).note()
    assert note.endswith("no category took: baggage (7), wifi (3).")
