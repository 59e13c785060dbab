"""A model for experiments, which read the same tokens many times."""

from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from aspectra.arrays import Floats
from aspectra.model.model import Model, Runner


class _Remembering:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._seen: dict[tuple[object, ...], tuple[object, list[Floats]]] = {}

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[Floats]:
        # States and schemes are large, and come back as the same arrays. Holding on to them
        # keeps their ids from being reused.
        large = ("states", "queries", "adjacency")
        key = (graph, *(id(a) if name in large else a.tobytes() for name, a in inputs.items()))
        if key not in self._seen:
            self._seen[key] = (inputs, self._runner.run(graph, **inputs))
        return self._seen[key][1]


def remembering(model: Model) -> Model:
    """A model that runs each graph on the same inputs only once, and keeps every result."""
    return replace(model, runner=_Remembering(model.runner), batches=False)
