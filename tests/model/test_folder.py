import json
import shutil

import pytest

from aspectra import Analyzer, AspectraError

from helpers import TINY_EXPLAINED, TINY_MODEL


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(TINY_MODEL, tmp_path / "model")


def edit_manifest(folder, **changes):
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | changes))


def test_a_folder_of_format_1_still_works():
    [opinion] = Analyzer.load(TINY_MODEL).analyze("the pizza was great.").opinions
    assert (opinion.aspect.text, opinion.category, opinion.polarity) == (
        "pizza",
        "food",
        "positive",
    )


def test_a_missing_folder(tmp_path):
    with pytest.raises(AspectraError, match="no model folder"):
        Analyzer.load(tmp_path / "typo")
    with pytest.raises(AspectraError, match="not a model folder"):
        Analyzer.load(tmp_path)


@pytest.mark.parametrize(
    "name", sorted(p.name for p in TINY_MODEL.glob("*.*") if p.suffix != ".md")
)
def test_any_cut_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(AspectraError, match=f"damaged: {name}"):
        Analyzer.load(folder)
    (folder / name).unlink()
    with pytest.raises(AspectraError, match=name):
        Analyzer.load(folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 3, "novelty": 1}, "newer than this Aspectra.*Upgrade"),
        ({"format": None}, "no format version"),
        ({"graphs": ["encoder", "../other"]}, "wrong graphs"),
        ({"max_tokens": "many"}, "max_tokens"),
        ({"checksums": {}}, "checksum"),
    ],
)
def test_a_wrong_manifest(folder, changes, message):
    edit_manifest(folder, **changes)
    with pytest.raises(AspectraError, match=message):
        Analyzer.load(folder)


def test_a_folder_of_format_1_with_entities_and_explainers_still_works():
    analyzer = Analyzer.load(TINY_EXPLAINED)
    [opinion] = analyzer.analyze("the soup was lovely.", explain=True).opinions
    found = opinion.explanation
    assert (opinion.entity.id, opinion.polarity) == ("broth", "positive")
    assert (found.words[0].text, found.entities[0].id, found.mode) == ("lovely", "pizza", "text")
