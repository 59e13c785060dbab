import dataclasses
import subprocess
import sys

import pytest

import aspectra
from aspectra import Opinion, Polarity, Span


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
