"""Texts in, analyses out, in order, with a worker for each core.

Every passage goes through the model alone. Dynamic int8 takes its scales from the whole input
tensor, so in a padded batch a sentence's result would depend on its neighbours.
"""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from aspectra.analysis.aspects import Aspect, locate_aspects
from aspectra.analysis.explaining import explain_claims
from aspectra.analysis.expressions import find_expressions
from aspectra.analysis.heads import Reading, read_passage
from aspectra.analysis.merging import Merger
from aspectra.analysis.model import Model, Scheme, remembering
from aspectra.errors import InputError, ModelError
from aspectra.opinions import Analysis
from aspectra.text.headings import is_heading
from aspectra.text.markup import clean
from aspectra.text.passages import Passage

MAX_CHARACTERS = 1_000_000
# Enough queued passages to keep a worker busy while the caller handles a result.
_QUEUED_PER_WORKER = 16
# A row of dashes or a list's "1." says nothing that a model can read; "10/10" does.
_READABLE = re.compile(r"[^\W\d_]|\d/\d")


class Request(NamedTuple):
    """A text, and the aspects to classify in it; None means find them."""

    text: str
    aspects: Sequence[Aspect] | None = None


@dataclass
class _Work:
    """One request on its way. Each of `readings` returns the result for one passage."""

    pipeline: "Pipeline"
    text: str = ""
    named: list[tuple[int, int]] | None = None
    warnings: list[str] = field(default_factory=list)
    readings: list[Callable[[], Reading]] = field(default_factory=list)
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

    def _start(self, request: Request, pool: ThreadPoolExecutor | None) -> _Work:
        try:
            work = self._plan(request)
        except Exception as error:
            return _Work(self, error=error)
        if pool:
            work.readings = [pool.submit(read).result for read in work.readings]
        return work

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
        read = partial(self._read, text)
        if request.aspects is None:
            passages = self.model.segmenter.passages(text)
            worded = [p for p in passages if _says_something(text, p)]
            return _Work(self, text, readings=[partial(read, passage) for passage in worded])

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
        return _Work(
            self, text, named, warnings, [partial(read, passages[i], homes[i]) for i in homes]
        )

    def _read(
        self, text: str, passage: Passage, named: Sequence[tuple[int, int]] | None = None
    ) -> Reading:
        model = remembering(self.model) if self.explain else self.model
        states = model.encode(passage.ids) if model.has("expression") else None
        reading = read_passage(model, self.scheme, passage, named, states)
        merger = Merger(self.scheme, model.manifest.decoding)
        claims = list(merger.claims(reading) if named is None else merger.named(reading))
        if states is not None:
            spans = find_expressions(model, self.scheme, text, passage, states, claims)
            reading = replace(reading, expressions=spans)
        if self.explain:
            found = explain_claims(model, self.scheme, text, passage, claims)
            reading = replace(reading, explanations=found)
        return reading


def run_mixed(
    requests: Iterable[tuple[Pipeline, Request]], threads: int
) -> Iterator[Analysis | Exception]:
    """As `Pipeline.run`, with one set of workers for requests that differ in their scheme."""
    pool = ThreadPoolExecutor(threads, "aspectra") if threads > 1 else None
    lookahead = threads * _QUEUED_PER_WORKER if pool else 0
    waiting: deque[_Work] = deque()
    queued = 0
    source = iter(requests)
    try:
        while True:
            try:
                pipeline, request = next(source)
            except StopIteration:
                break
            except Exception:
                # What was read before the source failed is still owed to the caller.
                yield from map(_finish, waiting)
                raise
            waiting.append(pipeline._start(request, pool))
            queued += 1 + len(waiting[-1].readings)
            # A long review at the head must not count: the queue behind it feeds the workers.
            while waiting and queued - 1 - len(waiting[0].readings) >= lookahead:
                queued -= 1 + len(waiting[0].readings)
                yield _finish(waiting.popleft())
        yield from map(_finish, waiting)
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _finish(work: _Work) -> Analysis | Exception:
    if work.error:
        return work.error
    try:
        return _merge(work, [read() for read in work.readings])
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
