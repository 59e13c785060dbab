"""The one place that makes ONNX Runtime sessions."""

import os
import re
import sys
import threading
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any

from numpy.typing import NDArray

from aspectra.arrays import Floats
from aspectra.errors import DeviceError, ModelError, require_extra
from aspectra.model.model import ENCODERS

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
# On a processor, this fused kernel takes three times as long as the two that it replaces.
_SLOW = ["SkipLayerNormFusion"]


class OnnxRunner:
    """Each call runs on the calling thread alone; the pipeline's workers supply the parallelism."""

    def __init__(self, graphs: Mapping[str, bytes], device: str = "cpu") -> None:
        # ONNX Runtime's wheels store a device id and send usage events, unless this is set before
        # they are imported. The call covers a program that has imported them already.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        options.log_severity_level = 4  # failures are raised, and need not be printed too
        # A plan would be kept for every sentence length.
        options.enable_mem_pattern = False
        self._graphs, self._options, self._device = dict(graphs), options, device
        self._sessions: dict[str, tuple[Any, list[str]]] = {}
        self._opening = threading.Lock()

    @property
    def takes_batches(self) -> bool:
        """An export makes all of its `BATCHED` graphs take batches, or none."""
        shape: list[object] = self._session("encoder")[0].get_inputs()[0].shape
        return shape[0] != 1

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[Floats]:
        session, names = self._sessions.get(graph) or self._session(graph)
        # An export drops an input that its head never reads.
        outputs: list[Floats] = session.run(None, {name: inputs[name] for name in names})
        return outputs

    def _session(self, graph: str) -> tuple[Any, list[str]]:
        """A graph is opened when it is first needed: most analyses need no explainer."""
        with self._opening:
            if graph not in self._sessions:
                session = self._open(graph)
                self._sessions[graph] = session, [each.name for each in session.get_inputs()]
                del self._graphs[graph]
            return self._sessions[graph]

    def _open(self, graph: str) -> Any:
        import onnxruntime

        content = self._graphs[graph]
        # The heads are so small that a copy to a GPU and back would cost more than they do.
        if graph in ENCODERS and self._device != "cpu":
            return _on_gpu(content, self._options, self._device)
        try:
            return onnxruntime.InferenceSession(
                content, self._options, [_CPU], disabled_optimizers=_SLOW
            )
        except Exception as error:  # ONNX Runtime's have no common base
            raise ModelError(
                f"The model is damaged: {graph}.onnx does not load ({error}). "
                "Copy the folder again, or retrain."
            ) from None


def _on_gpu(content: bytes, options: Any, device: str) -> Any:
    import onnxruntime

    if not (named := re.fullmatch(r"cuda(?::([0-9]+))?", str(device))):
        raise DeviceError(f"The device is cpu, cuda or one such as cuda:1, not {device!r}.")
    if _CUDA not in onnxruntime.get_available_providers():
        raise DeviceError(
            "This ONNX Runtime has no CUDA provider. Use the device cpu, or run: "
            "pip uninstall onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )
    require_extra("cuda", "The device cuda", "onnx")
    from aspectra.model.cuda import unquantise

    # This finds the CUDA and cuDNN that pip installs. It prints what it misses.
    with redirect_stdout(sys.stderr):
        onnxruntime.preload_dlls()
    providers = [(_CUDA, {"device_id": int(named[1] or 0)}), _CPU]
    session = onnxruntime.InferenceSession(unquantise(content), options, providers)
    # ONNX Runtime falls back on the processor, which is not what was asked for.
    if _CUDA not in session.get_providers():
        raise DeviceError(
            f"ONNX Runtime cannot start on {device}. Check that there is such a GPU, and that its "
            "driver, CUDA and cuDNN are the versions that onnxruntime-gpu needs."
        )
    return session
