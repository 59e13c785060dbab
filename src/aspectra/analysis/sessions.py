"""The one place that makes ONNX Runtime sessions."""

import os
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from aspectra.graph.vectors import Floats


class OnnxRunner:
    """Each call runs on the calling thread alone; the pipeline's workers supply the parallelism."""

    def __init__(self, graphs: Mapping[str, bytes]) -> None:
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
        self._sessions = {
            name: onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
            for name, content in graphs.items()
        }
        self._inputs = {
            name: [each.name for each in session.get_inputs()]
            for name, session in self._sessions.items()
        }

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[Floats]:
        # An export drops an input that its head never reads.
        taken = {name: inputs[name] for name in self._inputs[graph]}
        outputs: list[Floats] = self._sessions[graph].run(None, taken)
        return outputs
