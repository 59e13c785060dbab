"""Discovery with the bundled model, whose exact categories are its own business."""

import tomllib
from collections import Counter

import pytest

from aspectra import Analyzer, AspectraError, discover

from helpers import ROOT, Notes, records, write

MARCH = ROOT / "examples/tutorial/march.csv"


@pytest.fixture(scope="module")
def found():
    return discover(MARCH)


def test_the_counts_are_near_those_of_an_analysis_under_the_codebook(found):
    names = [category.name for category in found.categories]
    assert 5 <= len(set(names)) == len(names) <= 25
    assert "overall" in names
    texts = [record["Comment"] for record in records(MARCH)]
    analyses = list(Analyzer.load(categories=found.codebook.to_dict()).analyze_many(texts))
    filed = Counter(name for a in analyses for name in {o.category for o in a.opinions})
    gaps = [abs(filed[category.name] - category.reviews) for category in found.categories]
    assert sum(gaps) <= len(texts) / 10
    for category in found.categories:
        assert f"] # {category.reviews} reviews\n" in found.to_toml()
        assert all(any(quote in text for text in texts) for quote in category.examples)


def test_it_is_repeatable_and_keeps_the_codebook_that_was_there(found, tmp_path):
    header, *lines = MARCH.read_text("utf-8").splitlines(keepends=True)
    shuffled = write(tmp_path / "in.csv", "".join([header, *lines[::-1], *lines[:9]]))
    book, notes = write(tmp_path / "book.toml", "format = 1 # mine"), Notes()
    assert discover(shuffled, book, threads=1, monitor=notes) == found
    assert tomllib.loads(book.read_text("utf-8")) == found.codebook.to_dict()
    assert (tmp_path / "book.1.toml").read_text() == "format = 1 # mine"
    assert notes.has("Kept the earlier")


def test_it_says_when_there_is_too_little_text(found, tmp_path):
    for limit in (0, 5):
        with pytest.raises(AspectraError, match="too little text"):
            discover(MARCH, tmp_path / "book.toml", limit=limit)
    assert list(tmp_path.iterdir()) == []
    notes = Notes()
    discover(MARCH, limit=60, monitor=notes)
    assert any("too little text" in warning for warning in notes.warnings)
