import numpy as np
import onnxruntime
import pytest

from aspectra import Analyzer, AspectraError
from aspectra.model.cuda import unquantise
from aspectra.model.folder import BUNDLED, load_model
from aspectra.model.onnx import OnnxRunner

from helpers import TINY_MODEL, run


def test_an_absent_provider_or_an_unknown_device_is_named():
    done = run("analyze", "--text", "Good.", "--model", TINY_MODEL, "--device", "cuda")
    assert (done.returncode, "onnxruntime-gpu" in done.stderr) == (2, True)
    with pytest.raises(AspectraError, match="cuda:1, not 'gpu'"):
        Analyzer.load(TINY_MODEL, device="gpu")


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_falling_back_on_the_processor_is_an_error(monkeypatch):
    real, preloaded = onnxruntime.InferenceSession, []
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: preloaded.append(True))
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda graph, *_, **__: real(graph))
    with pytest.raises(AspectraError, match="cannot start on cuda:1"):
        Analyzer.load(TINY_MODEL, device="cuda:1")
    assert preloaded


def test_the_encoder_for_a_gpu_gives_the_same_states_in_floats():
    model, floats = load_model(), unquantise((BUNDLED / "encoder.onnx").read_bytes())
    assert b"MatMulInteger" not in floats
    assert b"QuantizeLinear" not in floats
    ids = model.segmenter.ids("The soup was cold, but the staff were kind.")
    [states] = OnnxRunner({"encoder": floats}).run("encoder", ids=np.array([ids]))
    expected = model.encode(ids)
    assert np.linalg.norm(states - expected) < 0.1 * np.linalg.norm(expected)
