"""Texts in, analyses out, in order, in three stages: segment, read and decode."""

import re
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain, islice, repeat
from typing import NamedTuple

from aspectra.analysis.decoding.claims import Decoded
from aspectra.analysis.decoding.opinions import claims_of, make_decoder, opinion_of
from aspectra.analysis.examples import fit_to_examples
from aspectra.analysis.explain.remembering import remembering
from aspectra.analysis.explain.search import explain_claims
from aspectra.analysis.expression_pointer import point_at_expressions
from aspectra.analysis.heads import read
from aspectra.analysis.named_aspects import Aspect, locate_aspects
from aspectra.analysis.readings import Offsets, Question
from aspectra.analysis.scheduling import Answer, Task, start
from aspectra.errors import InputError, ModelError
from aspectra.model.model import Model, Scheme
from aspectra.opinions import FOREIGN_WARNING, Analysis
from aspectra.system.cores import worker_pool
from aspectra.text.answers import is_blank
from aspectra.text.markup import clean
from aspectra.text.passages import Passage
from aspectra.text.pros_cons import Heading, is_heading
from aspectra.text.segmenter import Draft, Segmenter

MAX_CHARACTERS = 1_000_000
# Among this many passages, most share their length with several others.
_PASSAGES_PER_WORKER = 192
# Small groups make small batches, so there are few of them.
_FIRST_GROUPS = (1, 4)
# An endless sentence is read in windows of about this many characters.
_WINDOW_CHARACTERS = 300
# A source that is slower than the model is not waited on for a full group.
_GROUP_SECONDS = 1.0
# A row of dashes or a list's "1." says nothing that a model can read; "10/10" does.
_READABLE = re.compile(r"[^\W\d_]|\d/\d")


class Request(NamedTuple):
    """A text, and the aspects to classify in it; None means find them.

    `heading` is read in front of the text, which answers a question of that kind.
    """

    text: str
    aspects: Sequence[Aspect] | None = None
    heading: Heading | None = None


@dataclass
class Findings:
    """All that was read in one text, and what was made of it. `named` are the aspects asked for."""

    text: str = ""
    scheme: Scheme | None = None
    named: list[Offsets] | None = None
    warnings: list[str] = field(default_factory=list)
    passages: list[Decoded] = field(default_factory=list)
    language: str | None = None

    def analysis(self) -> Analysis:
        claims = claims_of(self.passages, self.named)
        opinions = tuple(opinion_of(self.text, self.scheme, *each) for each in claims)
        found = Analysis(self.text, opinions, tuple(self.warnings), self.language)
        return self.scheme.rules(found) if self.scheme and self.scheme.rules else found


@dataclass
class _Work:
    """One request on its way: a draft, then a task for each passage, then a wait for each."""

    pipeline: "Pipeline"
    findings: Findings = field(default_factory=Findings)
    draft: Draft | None = None
    tasks: list[Task] = field(default_factory=list)
    waits: list[Callable[[], Answer]] = field(default_factory=list)
    error: Exception | None = None

    @property
    def size(self) -> int:
        """About how many passages it has, and at least one."""
        sentences = len(self.draft.sentences) if self.draft else 0
        return max(1, sentences, len(self.findings.text) // _WINDOW_CHARACTERS)


@dataclass(frozen=True)
class Pipeline:
    """With `screen`, a non-answer or a text in another language is left unread.

    Requests are taken in groups of up to `ahead` passages for each thread.
    """

    model: Model
    scheme: Scheme | None
    threads: int
    explain: bool = False
    screen: bool = True
    ahead: int = _PASSAGES_PER_WORKER

    def __post_init__(self) -> None:
        """Only a pipeline can read a codebook's examples, so it fits its scheme to them."""
        if (scheme := self.scheme) and scheme.examples:
            find = Pipeline(self.model, None, self.threads, screen=False).findings
            fitted = fit_to_examples(
                scheme, lambda texts: (f.passages for f in find(map(Request, texts)))
            )
            object.__setattr__(self, "scheme", fitted)

    @property
    def scheme_name(self) -> str | None:
        return self.scheme.info.name if self.scheme else None

    @property
    def labels(self) -> dict[str, str]:
        known = {c.name: c.label for c in self.scheme.info.categories} if self.scheme else {}
        return self.scheme.rules.labels(known) if self.scheme and self.scheme.rules else known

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
        return run_mixed(((self, request) for request in requests), self.threads, self.ahead)

    def findings(self, requests: Iterable[Request]) -> Iterator[Findings]:
        """As `analyses`, with the probabilities and vectors behind them."""
        for result in _find(((self, r) for r in requests), self.threads, self.ahead):
            if isinstance(result, Exception):
                raise result
            yield result

    def _draft(self, request: Request) -> _Work:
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
        findings = Findings(text, self.scheme)
        if self.screen:
            if request.aspects is None and is_blank(text):
                return _Work(self, findings)
            findings.language, is_foreign = self.model.language.judge(text)
            if is_foreign:
                findings.warnings.append(FOREIGN_WARNING)
                return _Work(self, findings)
        if request.aspects is not None:
            findings.named, findings.warnings = locate_aspects(text, request.aspects)
            if not findings.named:
                return _Work(self, findings)
        split = self.model.segmenter.split
        return _Work(
            self, findings, split(text, unbroken=findings.named or (), heading=request.heading)
        )

    def _tasks(self, findings: Findings, passages: Sequence[Passage]) -> list[Task]:
        text = findings.text
        if findings.named is None:
            questions = [Question(each) for each in passages if _says_something(text, each)]
        else:
            spans, findings.named = findings.named, []
            homes: dict[int, list[Offsets]] = defaultdict(list)
            for span in spans:
                if (home := home_of(span, passages)) is None:
                    findings.warnings.append(f"The span {span} holds only white space or markup.")
                else:
                    homes[home].append(span)
                    findings.named.append(span)
            questions = [Question(passages[home], homes[home]) for home in sorted(homes)]
        together = self.model.batches and not self.explain
        kind = (self.model, self.scheme, self.explain)
        return [
            Task(kind if together else (kind, question.passage.ids), self._answer, text, question)
            for question in questions
        ]

    def _answer(self, tasks: Sequence[Task]) -> list[Decoded]:
        model, scheme = remembering(self.model) if self.explain else self.model, self.scheme
        readings = read(model, scheme, [task.question for task in tasks])
        decoded, answers = make_decoder(model, scheme).each(readings), []
        for task, reading, claims in zip(tasks, readings, decoded, strict=True):
            if model.has("expression"):
                point_at_expressions(model, scheme, reading, claims)
            if self.explain:
                explain_claims(model, scheme, task.text, reading, claims)
            answers.append(Decoded(replace(reading, states=None), claims))
        return answers


def run_mixed(
    requests: Iterable[tuple[Pipeline, Request]], threads: int, ahead: int = _PASSAGES_PER_WORKER
) -> Iterator[Analysis | Exception]:
    """As `Pipeline.run`, with one set of workers for requests that differ in their scheme.

    Requests are taken in groups of up to `ahead` passages for each worker.
    """
    with closing(_find(requests, threads, ahead)) as results:
        for result in results:
            yield result if isinstance(result, Exception) else result.analysis()


def _find(
    requests: Iterable[tuple[Pipeline, Request]], threads: int, ahead: int
) -> Generator[Findings | Exception, None, None]:
    pool = worker_pool(threads)
    waiting: list[_Work] = []
    try:
        for group in _groups(requests, threads * ahead):
            _segment(group)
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
    sizes = chain((min(size, most) for size in _FIRST_GROUPS), repeat(most))
    room = next(sizes)
    due = time.monotonic() + _GROUP_SECONDS
    try:
        for pipeline, request in requests:
            try:
                group.append(pipeline._draft(request))
            except Exception as error:
                group.append(_Work(pipeline, error=error))
            room -= group[-1].size
            if room <= 0 or time.monotonic() > due:
                yield group
                room = next(sizes)
                group, due = [], time.monotonic() + _GROUP_SECONDS
    except Exception:
        yield group
        raise
    yield group


def _segment(group: Sequence[_Work]) -> None:
    """Give each work its tasks. All the sentences for one model are tokenised in one call."""
    drafted: dict[Segmenter, list[tuple[_Work, Draft]]] = defaultdict(list)
    for work in group:
        if work.draft:
            drafted[work.pipeline.model.segmenter].append((work, work.draft))
    for segmenter, pairs in drafted.items():
        segmented = segmenter.segment([draft for _, draft in pairs])
        for (work, _), excerpts in zip(pairs, segmented, strict=True):
            work.tasks = work.pipeline._tasks(work.findings, [*chain.from_iterable(excerpts)])


def _finish(work: _Work) -> Findings | Exception:
    for wait in work.waits:
        if isinstance(answer := wait(), Exception):
            return answer
        work.findings.passages.append(answer)
    return work.error or work.findings


def _says_something(text: str, passage: Passage) -> bool:
    owned = passage.owned
    # An emoji that was spelt out has letters only among the words.
    worded = _READABLE.search(text, owned.start, owned.stop) or any(
        word.text.isalpha() for word in passage.words if word.start in owned
    )
    return bool(worded) and not is_heading(clean(passage.sentence.text).text)


def home_of(span: tuple[int, int], passages: Sequence[Passage]) -> int | None:
    """The passage that answers for the first word of a span."""
    first = bisect_right(passages, span[0], key=lambda passage: passage.owned.stop)
    return next(
        (i for i in range(first, min(first + 2, len(passages))) if passages[i].words_in(*span)),
        None,
    )
