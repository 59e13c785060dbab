"""Run work that calls a model on many texts, with a worker for each thread."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from aspectra.monitor import Monitor

_T = TypeVar("_T")
_R = TypeVar("_R")


def in_parallel(
    work: Callable[[_T], _R], items: Sequence[_T], threads: int, title: str, monitor: Monitor
) -> list[_R]:
    """ONNX Runtime's calls use one core each, and release the interpreter."""
    results = []
    with (
        monitor.task(title, total=len(items), unit="texts") as advance,
        ThreadPoolExecutor(threads) as pool,
    ):
        for result in pool.map(work, items):
            results.append(result)
            advance(1)
    return results
