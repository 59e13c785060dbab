"""Put passes of one length into batches, which spares reading the weights for each.

Nothing is padded, and the int8 scales are fixed, so a passage's states are the same in any batch.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Executor
from functools import cache, partial
from typing import NamedTuple

from aspectra.analysis.decoding.claims import Decoded
from aspectra.analysis.readings import Question

# Beyond this, a layer's states no longer fit in a core's cache.
_BATCH_TOKENS = 192
# Copies share a pass but not its decoding, and a batch cannot be interrupted.
_BATCH_PASSAGES = 48

Answer = Decoded | Exception


class Task(NamedTuple):
    """One passage. Any task's `answer` serves a batch of those with the same `kind`."""

    kind: Hashable
    answer: Callable[[Sequence["Task"]], Sequence[Decoded]]
    text: str
    question: Question


def start(tasks: Sequence[Task], pool: Executor | None) -> list[Callable[[], Answer]]:
    """For each task, a call that waits for its answer. With no `pool`, the call does the work."""
    waits: dict[int, Callable[[], Answer]] = {}
    for batch in batches([(task.kind, task.question.passage.ids) for task in tasks]):
        work = partial(_run, [tasks[place] for place in batch])
        answers = pool.submit(work).result if pool else cache(work)
        waits |= {place: partial(_pick, answers, i) for i, place in enumerate(batch)}
    return [waits[place] for place in range(len(tasks))]


def batches(passes: Sequence[tuple[Hashable, tuple[int, ...]]]) -> list[list[int]]:
    """The places of (kind, tokens) pairs, with the earliest first, and equal ones side by side."""
    alike: dict[object, dict[tuple[int, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, (kind, ids) in enumerate(passes):
        alike[kind, len(ids)][ids].append(place)
    found = []
    for copies in alike.values():
        distinct = list(copies.values())
        count = min(len(distinct), math.ceil(sum(map(len, copies)) / _BATCH_TOKENS))
        found += [[place for each in distinct[i::count] for place in each] for i in range(count)]
    most = _BATCH_PASSAGES
    return sorted(batch[i : i + most] for batch in found for i in range(0, len(batch), most))


def _run(batch: Sequence[Task]) -> Sequence[Answer]:
    try:
        return batch[0].answer(batch)
    except Exception as error:
        # Each then tries alone, and only the one at fault fails.
        return [error] if len(batch) == 1 else [_run([task])[0] for task in batch]


def _pick(answers: Callable[[], Sequence[Answer]], place: int) -> Answer:
    return answers()[place]
