"""Texts in, analyses out, in order, with a worker for each core."""

import re
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from aspectra.analysis.decoding.expressions import find_expressions
from aspectra.analysis.decoding.opinions import Merger
from aspectra.analysis.explain.search import explain_claims
from aspectra.analysis.heads import Reading, Scan, read_passage, scan
from aspectra.analysis.named_aspects import Aspect, locate_aspects
from aspectra.analysis.scheduling import Outcome, Task, start
from aspectra.errors import InputError, ModelError
from aspectra.model.model import Model, Scheme, remembering
from aspectra.opinions import Analysis
from aspectra.text.markup import clean
from aspectra.text.passages import Passage
from aspectra.text.pros_cons import is_heading

MAX_CHARACTERS = 1_000_000
# Among this many passages, most share their length with several others.
_PASSAGES_PER_WORKER = 192
# A source that is slower than the model is not waited on for a full group.
_GROUP_SECONDS = 1.0
# A row of dashes or a list's "1." says nothing that a model can read; "10/10" does.
_READABLE = re.compile(r"[^\W\d_]|\d/\d")

_Spans = Sequence[tuple[int, int]]


class Request(NamedTuple):
    """A text, and the aspects to classify in it; None means find them."""

    text: str
    aspects: Sequence[Aspect] | None = None


@dataclass
class _Work:
    """One request on its way. It has a task for each passage, and then a wait for each."""

    pipeline: "Pipeline"
    text: str = ""
    named: list[tuple[int, int]] | None = None
    warnings: list[str] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    waits: list[Callable[[], Outcome]] = field(default_factory=list)
    error: Exception | None = None


@dataclass(frozen=True)
class Pipeline:
    model: Model
    scheme: Scheme | None
    threads: int
    explain: bool = False

    @property
    def scheme_name(self) -> str | None:
        return self.scheme.info.name if self.scheme else None

    @property
    def labels(self) -> dict[str, str]:
        return {c.name: c.label for c in self.scheme.info.categories} if self.scheme else {}

    def check_ability(self, *, classify: bool) -> None:
        """Stop if the model lacks a head for what is asked of it."""
        if self.explain and not self.model.has("ranker"):
            raise ModelError(
                f"The model {self.model.name} has no explainer. Analyse without explanations, or "
                "train a model with --explain."
            )
        if classify and not self.model.has("polarity"):
            raise ModelError(
                f"The model {self.model.name} knows only categories, so it cannot classify "
                "named aspects. Analyse whole texts with it, or use the bundled model."
            )
        if not classify and not self.model.has("tagger") and self.scheme is None:
            raise ModelError(
                f"The model {self.model.name} finds neither terms nor categories. "
                "Name the aspects, with classify() or --aspect-column."
            )

    def analyses(self, requests: Iterable[Request]) -> Iterator[Analysis]:
        """As `run`, but the first error is raised."""
        for result in self.run(requests):
            if isinstance(result, Exception):
                raise result
            yield result

    def run(self, requests: Iterable[Request]) -> Iterator[Analysis | Exception]:
        """The analysis of each request, or the error that it alone ran into."""
        return run_mixed(((self, request) for request in requests), self.threads)

    def _plan(self, request: Request) -> _Work:
        text = request.text
        if not isinstance(text, str):
            raise InputError(
                f"A text must be a string, not {type(text).__name__}. Pass '' for a missing one."
            )
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"The text has {len(text):,} characters; the limit for one review is "
                f"{MAX_CHARACTERS:,}. Split it into several."
            )
        task = partial(self._task, text)
        if request.aspects is None:
            passages = self.model.segmenter.passages(text)
            worded = [p for p in passages if _says_something(text, p)]
            return _Work(self, text, tasks=[task(passage, None) for passage in worded])

        spans, warnings = locate_aspects(text, request.aspects)
        passages = self.model.segmenter.passages(text, unbroken=spans) if spans else []
        homes: dict[int, list[tuple[int, int]]] = {}
        named = []
        for span in spans:
            home = home_of(span, passages)
            if home is None:
                warnings.append(f"The span {span} holds only white space or markup.")
            else:
                homes.setdefault(home, []).append(span)
                named.append(span)
        return _Work(self, text, named, warnings, [task(passages[i], homes[i]) for i in homes])

    def _task(self, text: str, passage: Passage, named: _Spans | None) -> Task:
        together = self.model.batches and not self.explain
        read = partial(self._read, text, passage, named)
        return Task(self.model if together else None, self.scheme, passage.ids, read)

    def _read(
        self, text: str, passage: Passage, named: _Spans | None, scanned: Scan | None
    ) -> Reading:
        model = remembering(self.model) if self.explain else self.model
        if scanned is None and model.has("expression"):
            [scanned] = scan(model, self.scheme, [passage.ids])
        reading = read_passage(model, self.scheme, passage, named, scanned)
        merger = Merger(self.scheme, model.manifest.decoding)
        claims = list(merger.claims(reading) if named is None else merger.named(reading))
        if scanned and model.has("expression"):
            spans = find_expressions(model, self.scheme, text, passage, scanned.states, claims)
            reading = replace(reading, expressions=spans)
        if self.explain:
            found = explain_claims(model, self.scheme, text, passage, claims)
            reading = replace(reading, explanations=found)
        return reading


def run_mixed(
    requests: Iterable[tuple[Pipeline, Request]], threads: int, ahead: int = _PASSAGES_PER_WORKER
) -> Iterator[Analysis | Exception]:
    """As `Pipeline.run`, with one set of workers for requests that differ in their scheme.

    Requests are taken in groups of up to `ahead` passages for each worker.
    """
    pool = ThreadPoolExecutor(threads, "aspectra") if threads > 1 else None
    waiting: list[_Work] = []
    try:
        for group in _groups(requests, threads * ahead):
            waits = iter(start([task for work in group for task in work.tasks], pool))
            for work in group:
                work.waits = list(islice(waits, len(work.tasks)))
            # Workers need the next group while the caller handles the results of the last.
            ready, waiting = (waiting, group) if pool else (group, [])
            yield from map(_finish, ready)
    except Exception:
        # What was read before the source failed is still owed to the caller.
        yield from map(_finish, waiting)
        raise
    else:
        yield from map(_finish, waiting)
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _groups(requests: Iterable[tuple[Pipeline, Request]], most: int) -> Iterator[list[_Work]]:
    """The groups start small, so that the first results come at once."""
    group: list[_Work] = []
    room = size = 1
    due = time.monotonic() + _GROUP_SECONDS
    try:
        for pipeline, request in requests:
            try:
                group.append(pipeline._plan(request))
            except Exception as error:
                group.append(_Work(pipeline, error=error))
            room -= len(group[-1].tasks) or 1
            if room <= 0 or time.monotonic() > due:
                yield group
                room = size = min(4 * size, most)
                group, due = [], time.monotonic() + _GROUP_SECONDS
    except Exception:
        yield group
        raise
    yield group


def _finish(work: _Work) -> Analysis | Exception:
    if work.error:
        return work.error
    readings = []
    for wait in work.waits:
        if isinstance(outcome := wait(), Exception):
            return outcome
        readings.append(outcome)
    try:
        return _merge(work, readings)
    except Exception as error:
        return error


def _merge(work: _Work, readings: Sequence[Reading]) -> Analysis:
    merger = Merger(work.pipeline.scheme, work.pipeline.model.manifest.decoding)
    if work.named is None:
        return Analysis(work.text, tuple(merger.found(work.text, readings)))
    by_span = {
        claim.key[0]: merger.opinion(work.text, claim, reading)
        for reading in readings
        for claim in merger.named(reading)
    }
    opinions = tuple(by_span[span] for span in work.named)
    return Analysis(work.text, opinions, tuple(work.warnings))


def _says_something(text: str, passage: Passage) -> bool:
    worded = _READABLE.search(text, passage.owned.start, passage.owned.stop)
    return worded is not None and not is_heading(clean(passage.sentence.text).text)


def home_of(span: tuple[int, int], passages: Sequence[Passage]) -> int | None:
    """The passage that answers for the first word of a span."""
    first = bisect_right(passages, span[0], key=lambda passage: passage.owned.stop)
    return next(
        (i for i in range(first, min(first + 2, len(passages))) if passages[i].words_in(*span)),
        None,
    )
