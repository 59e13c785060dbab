import pytest

from aspectra.model.packaged_schemes import in_general, packaged_schemes


@pytest.mark.parametrize(
    ("scheme", "category", "expected"),
    [
        ("apps", "bugs", "performance"),
        ("apps", "ads", None),
        ("workplaces", "culture", None),
        ("general", "food", "food"),
        ("restaurants", "FOOD#PRICES", "price"),
        ("phones", "battery", "performance"),
        ("general", "pay", None),
        ("mine", "price", None),
    ],
)
def test_what_a_category_counts_as_in_general(scheme, category, expected):
    assert in_general(scheme, category) == expected


def test_every_category_has_its_own_label_and_a_real_place_or_none():
    schemes = packaged_schemes()
    for name, scheme in schemes.items():
        assert len({category.label for category in scheme.categories}) == len(scheme.names)
        assert {in_general(name, c) for c in scheme.names} <= {None, *schemes["general"].names}
