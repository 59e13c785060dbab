"""Scan passages of one length together, which spares reading the weights for each.

Nothing is padded, and the int8 scales are fixed, so a passage's states are the same in any batch.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import cache, partial
from typing import NamedTuple

from aspectra.analysis.heads import Reading, Scan, scan
from aspectra.model.model import Model, Scheme

# Beyond this, a layer's states no longer fit in a core's cache.
_BATCH_TOKENS = 192

Outcome = Reading | Exception


class Task(NamedTuple):
    """`read` takes the scan of `ids`, or None to make it itself. With no `model`, it must."""

    model: Model | None
    scheme: Scheme | None
    ids: tuple[int, ...]
    read: Callable[[Scan | None], Reading]


def start(tasks: Sequence[Task], pool: Executor | None) -> list[Callable[[], Outcome]]:
    """For each task, a call that waits for its outcome. With no `pool`, the call does the work."""
    waits: dict[int, Callable[[], Outcome]] = {}
    for batch in _batches(tasks):
        work = partial(_run, [tasks[place] for place in batch])
        outcomes = pool.submit(work).result if pool else cache(work)
        waits |= {place: partial(_pick, outcomes, i) for i, place in enumerate(batch)}
    return [waits[place] for place in range(len(tasks))]


def _batches(tasks: Sequence[Task]) -> list[list[int]]:
    """The tasks' places, with the earliest first, and with a repeated passage beside its copies."""
    alike: dict[object, dict[tuple[int, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, task in enumerate(tasks):
        kind = (task.model, task.scheme, len(task.ids)) if task.model else place
        alike[kind][task.ids].append(place)
    batches = []
    for copies in alike.values():
        distinct = list(copies.values())
        count = min(len(distinct), math.ceil(sum(map(len, copies)) / _BATCH_TOKENS))
        batches += [[place for each in distinct[i::count] for place in each] for i in range(count)]
    return sorted(batches)


def _run(batch: Sequence[Task]) -> list[Outcome]:
    model, scheme = batch[0].model, batch[0].scheme
    rows = list(dict.fromkeys(task.ids for task in batch))
    try:
        scans = dict(zip(rows, scan(model, scheme, rows), strict=True)) if model else {}
    except Exception:
        scans = {}  # each then tries alone, and only the one at fault fails
    outcomes: list[Outcome] = []
    for task in batch:
        try:
            outcomes.append(task.read(scans.get(task.ids)))
        except Exception as error:
            outcomes.append(error)
    return outcomes


def _pick(outcomes: Callable[[], list[Outcome]], place: int) -> Outcome:
    return outcomes()[place]
