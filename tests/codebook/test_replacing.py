import pytest

from aspectra import Analyzer, AspectraError
from aspectra.model.folder import load_model
from aspectra.model.schemes import resolve_scheme

from helpers import TINY_MODEL, Notes

TEXT = "the pizza was great. our waiter was bad."


@pytest.mark.parametrize(
    ("categories", "filed"),
    [
        ({"Dishes": {"replaces": ["food"]}}, ["Dishes", "service"]),
        ({"service": {"replaces": ["food"]}}, ["service", "service"]),
        ({"food": {"keywords": ["waiter"]}, "All": {"replaces": ["food", "service"]}}, ["All"] * 2),
    ],
)
def test_a_category_is_renamed_or_merged_and_the_model_decides_as_before(categories, filed):
    book = {"format": 1, "extends": "custom", "categories": categories}
    plain, steered = Analyzer.load(TINY_MODEL), Analyzer.load(TINY_MODEL, categories=book)
    before, after = (analyzer.analyze(TEXT).opinions for analyzer in (plain, steered))
    assert [o.category for o in after] == filed
    assert [o.confidence for o in after] == [o.confidence for o in before]
    assert set(steered.labels) == set(filed)


@pytest.mark.parametrize(
    ("replaces", "message"),
    [({"a": "b", "b": "c"}, "itself replaced"), ({"a": "c", "b": "c"}, "which 'b' lists too")],
)
def test_a_category_has_one_heir(replaces, message):
    categories = {name: {"replaces": [old]} for name, old in replaces.items()}
    with pytest.raises(AspectraError, match=message):
        Analyzer.load(TINY_MODEL, categories={"format": 1, "categories": categories})


def test_typed_names_are_split_as_people_separate_them_and_a_near_miss_is_named():
    model, notes = load_model(TINY_MODEL), Notes()
    assert resolve_scheme(model, "price; fit,\ndelivery;", notes).info.names == [
        "price",
        "fit",
        "delivery",
    ]
    resolve_scheme(model, "Customs", notes)
    [warning] = notes.warnings
    assert warning.endswith("Did you mean 'custom'?")
