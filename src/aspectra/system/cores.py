"""How many threads to use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral
from pathlib import Path

from aspectra.errors import InputError

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def worker_count(threads: int | None) -> int:
    """The number asked for, or else that of the cores that this process may really use."""
    if threads is None:
        pinned = hasattr(os, "sched_getaffinity")
        return min([len(os.sched_getaffinity(0)) if pinned else os.cpu_count() or 1, *_quotas()])
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads must be a whole number from 1 up, not {threads!r}.")
    return int(threads)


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
