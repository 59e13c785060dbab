"""How many threads to use."""

import os

from aspectra.errors import InputError


def worker_count(threads: int | None) -> int:
    """The number asked for, or else that of the cores that this process may run on."""
    if threads is None:
        pinned = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if pinned else os.cpu_count() or 1
    if not isinstance(threads, int) or threads < 1:
        raise InputError(f"threads must be a whole number from 1 up, not {threads!r}.")
    return threads
