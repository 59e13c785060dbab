"""How many threads to use, and whose."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from numbers import Integral
from pathlib import Path

from aspectra.errors import InputError

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
_lent: ContextVar[Executor | None] = ContextVar("lent", default=None)


def worker_count(threads: int | None) -> int:
    """The number asked for, or else that of the cores that this process may really use."""
    if threads is None:
        pinned = hasattr(os, "sched_getaffinity")
        return min([len(os.sched_getaffinity(0)) if pinned else os.cpu_count() or 1, *_quotas()])
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads must be a whole number from 1 up, not {threads!r}.")
    return int(threads)


def worker_pool(threads: int) -> Executor | None:
    """Where a run sends its batches. With None, it does them itself."""
    return _lent.get() or (ThreadPoolExecutor(threads, "aspectra") if threads > 1 else None)


@contextmanager
def lending(workers: Executor) -> Iterator[None]:
    """What this thread analyses in the block goes to `workers`, which the service shares out."""
    token = _lent.set(workers)
    try:
        yield
    finally:
        _lent.reset(token)


def _quotas() -> Iterator[int]:
    """A container sees every core of its host, but its control groups ration their time."""
    try:
        groups = [line.split(":", 2)[1:] for line in _OWN_GROUPS.read_text().splitlines()]
    except OSError:
        return
    for controllers, path in groups:
        if not controllers:
            root, files = _GROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, files = _GROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # no such file, or a quota of "max"
                words = " ".join((root / group / name).read_text() for name in files).split()
                quota, period = map(int, words)
                if quota > 0:
                    yield math.ceil(quota / period)
