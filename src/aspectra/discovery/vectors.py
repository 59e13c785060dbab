"""The first stage: read the reviews once, and keep each opinion with its vectors."""

import heapq
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from aspectra.analysis.decoding.opinions import claims_of
from aspectra.analysis.pipeline import MAX_CHARACTERS, Pipeline, Request
from aspectra.arrays import Floats, Ints
from aspectra.monitor import Monitor
from aspectra.opinions import Analysis, Opinion, Polarity
from aspectra.text.answers import is_blank

# A subject of one review in a hundred is then in dozens, and the vectors take under 200 MB.
MOST_TEXTS = 4000
_MOST_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Gathered:
    """The n opinions of some `analyses`, with the position of each one's review.

    `vectors` (n, 4, D) are in the order of `Vectors`, and `no_category` (n,) is the logit against
    which categories compete for each.
    """

    analyses: Sequence[Analysis]
    opinions: Sequence[Opinion]
    reviews: Ints
    vectors: Floats
    no_category: Floats

    @property
    def judged(self) -> NDArray[np.bool_]:
        """False for a thing that is only mentioned, which the model files nowhere."""
        return np.array(
            [bool(o.expression) or o.polarity != Polarity.NEUTRAL for o in self.opinions]
        )


def sample(requests: Iterable[Request], monitor: Monitor) -> list[Request]:
    """The distinct answers, or a sample of them that does not depend on their order."""
    total, seen, heap = 0, set(), list[tuple[int, str, str, Request]]()
    for request in requests:
        text, heading = request.text, str(request.heading)
        if is_blank(text) or len(text) > MAX_CHARACTERS or (text, heading) in seen:
            continue
        total += 1
        seen.add((text, heading))
        heapq.heappush(heap, (zlib.crc32(text.encode(errors="replace")), text, heading, request))
        if len(heap) > MOST_TEXTS:
            seen.remove(heapq.heappop(heap)[1:3])
    chosen, room = [], _MOST_CHARACTERS
    for *_, request in sorted(heap, reverse=True):
        if len(request.text) <= room:
            chosen.append(request)
            room -= len(request.text)
    if len(chosen) < total:
        monitor.note(
            f"Reading a sample of {len(chosen):,} of the {total:,} texts, taken from the whole "
            "file. The counts are of that sample."
        )
    return chosen


def gather(pipeline: Pipeline, requests: Sequence[Request], monitor: Monitor) -> Gathered:
    analyses, claims = [], []
    with monitor.task("Reading", total=len(requests), unit="texts") as advance:
        for found in replace(pipeline, scheme=None, explain=False).findings(requests):
            analyses.append(found.analysis())
            # A claim's vectors are a view of all its passage's candidates, so they are copied.
            claims += [
                (np.array(claim.vectors), claim.no_category)
                for claim, _ in claims_of(found.passages, None)
            ]
            advance(1)
    return Gathered(
        analyses,
        [opinion for analysis in analyses for opinion in analysis.opinions],
        np.repeat(np.arange(len(analyses)), [len(analysis.opinions) for analysis in analyses]),
        np.array([vectors for vectors, _ in claims], dtype=np.float32),
        np.array([logit for _, logit in claims], dtype=np.float32),
    )
