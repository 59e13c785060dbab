import dataclasses
import os
import subprocess
import sys

import pytest

import aspectra
from aspectra import Opinion, Polarity, Span

from helpers import run


def test_importing_loads_nothing_heavy_and_analysis_loads_no_torch():
    code = """
import sys, aspectra
assert not {"numpy", "onnxruntime", "torch"} & set(sys.modules)
aspectra.Analyzer.load().analyze("Good food.")
aspectra.analyze_file, aspectra.evaluate, aspectra.train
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
