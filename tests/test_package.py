import dataclasses
import io
import os
import subprocess
import sys

import numpy as np
import pytest

import aspectra
from aspectra import Opinion, Polarity, Span

from helpers import EXAMPLE, TINY_MODEL, run, write


def test_importing_loads_nothing_heavy_and_analysis_loads_no_torch():
    code = """
import sys, aspectra
assert not {"numpy", "onnxruntime", "torch"} & set(sys.modules)
aspectra.Analyzer.load().analyze("Good food.")
aspectra.analyze_file, aspectra.evaluate, aspectra.train, aspectra.add_opinions
import aspectra.types
assert not {"torch", "transformers", "pyarrow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_public_name_resolves():
    assert all(callable(getattr(aspectra, name)) for name in aspectra.__all__)
    with pytest.raises(AttributeError):
        _ = aspectra.Analyser


def test_an_opinion_is_frozen_and_survives_json():
    opinion = Opinion(aspect=Span("tea", 0, 3), polarity=Polarity.POSITIVE, confidence=0.5)
    assert opinion.polarity == "positive"
    assert list(opinion.to_dict()) == [field.name for field in dataclasses.fields(Opinion)]
    assert Opinion.from_dict(opinion.to_dict()) == opinion
    with pytest.raises(dataclasses.FrozenInstanceError):
        opinion.category = "food"


def test_onnx_runtimes_telemetry_is_off(tmp_path):
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    inherited = {k: v for k, v in os.environ.items() if k not in ("CI", "ORT_DISABLE_TELEMETRY")}
    assert run("analyze", "--text", "Good tea.", env=inherited | home).returncode == 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda a: aspectra.Analyzer("my-model"), r"call Analyzer.load\('my-model'\)"),
        (lambda a: a.classify("Good tea.", None), "call analyze"),
        (lambda a: aspectra.analyze_file(EXAMPLE, io.StringIO()), "must be binary"),
        (lambda a: aspectra.analyze_file(io.BytesIO()), "by its path, and this is a BytesIO"),
        (lambda a: aspectra.analyze_file(EXAMPLE, min_confidence=None), "0 to 1, not None"),
        (lambda a: aspectra.analyze_file(EXAMPLE, limit=1.0), "cannot be 1.0"),
        (lambda a: aspectra.evaluate([EXAMPLE]), "this is a list"),
    ],
)
def test_a_wrong_kind_of_argument_is_named(analyzer, mistake, message):
    with pytest.raises(aspectra.AspectraError, match=message):
        mistake(analyzer)


def test_numpy_values_and_a_home_folder_are_taken(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path / "r.csv", "review\nthe soup was bad.\n")
    options = {"categories": np.array(["food", "fit"]), "threads": np.int64(1), "model": TINY_MODEL}
    assert aspectra.analyze_file("~/r.csv", **options).analysed == 1
    with pytest.raises(aspectra.AspectraError, match="is also the input"):
        aspectra.analyze_file("~/r.csv", tmp_path / "r.csv")
