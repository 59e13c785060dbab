"""The models in the package, by name."""

import pickle
import shutil

import pytest

from aspectra import Analyzer, AspectraError
from aspectra.model.folder import is_default, load_model

from helpers import TINY_MODEL


def test_the_fast_model_has_the_defaults_schemes_topics_and_heads():
    default, fast = load_model(), load_model("fast")
    assert fast.name.startswith("fast@")
    assert (is_default(default), is_default(fast)) == (True, False)
    assert fast.manifest.topics == default.manifest.topics
    assert set(fast.manifest.graphs) == set(default.manifest.graphs)
    for ours, theirs in zip(fast.manifest.schemes, default.manifest.schemes, strict=True):
        assert (ours.name, ours.categories, ours.cues) == (
            theirs.name,
            theirs.categories,
            theirs.cues,
        )


@pytest.mark.parametrize("name", ["bundled", "fast"])
def test_a_folder_of_the_same_name_wins(name, tmp_path, monkeypatch):
    packaged = load_model(name).checksum
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).touch()
    assert load_model(name).checksum == packaged
    (tmp_path / name).unlink()
    shutil.copytree(TINY_MODEL, name)
    assert load_model(name).checksum == load_model(TINY_MODEL).checksum != packaged


def test_a_misspelt_name_is_mended():
    with pytest.raises(AspectraError, match="Did you mean 'fast'"):
        Analyzer.load("fsat")


def test_the_fast_model_goes_to_another_process_and_explains():
    analyzer = pickle.loads(pickle.dumps(Analyzer.load("fast", categories="shops")))
    [opinion] = analyzer.analyze("The courier was rude.", explain=True).opinions
    assert (opinion.aspect.text, opinion.polarity) == ("courier", "negative")
    assert "rude" in [word.text for word in opinion.explanation.words]
    assert "fast@" in repr(analyzer)
