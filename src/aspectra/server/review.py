"""A finished job's results with an analyst's changes: their counts, their quotes, and undoing."""

import threading
from array import array
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aspectra.codebook.rules import Rules
from aspectra.errors import InputError
from aspectra.opinions import Analysis, Opinion
from aspectra.result import Result
from aspectra.results.read import parse_result
from aspectra.server import changes
from aspectra.server import review_schemas as schemas
from aspectra.server.decisions import Decisions, Place
from aspectra.server.limits import Refusal
from aspectra.summary.catalogue import Heading, Kind
from aspectra.summary.counts import Counts
from aspectra.summary.ledger import Feeling
from aspectra.summary.totals import Summary

_FEELINGS = {
    "negative": Feeling.COMPLAINT,
    "neutral": Feeling.NEUTRAL,
    "positive": Feeling.PRAISE,
    "request": Feeling.REQUEST,
    None: Feeling.ANY,
}
# What opinions without a category are counted under. No codebook's name is without words.
_NO_CATEGORY = "-"
_CONTEXT_CHARACTERS = 700
_MOST_CHANGES = 2000


class _Counted(NamedTuple):
    """`results` and `indices` have the place of each opinion that `counts` numbers."""

    counts: Counts
    results: "array[int]"
    indices: "array[int]"


class _Ruling:
    """Remembers what the rules made of each result, since most changes leave the rules alone.

    Without `rules` it changes nothing: the analysis has applied those of the first codebook.
    """

    def __init__(self, key: object, rules: Rules | None = None) -> None:
        self.key, self._rules = key, rules
        self._changed: dict[int, list[tuple[str | None, str | None] | None]] = {}
        self._seen = 0

    def apply(self, number: int, analysis: Analysis) -> Sequence[Opinion | None]:
        """Results are first given in their order."""
        if self._rules and number >= self._seen:
            ruled, self._seen = self._rules.decide(analysis), number + 1
            if ruled != list(analysis.opinions):
                self._changed[number] = [(o.category, o.topic) if o else None for o in ruled]
            return ruled
        if number not in self._changed:
            return analysis.opinions
        pairs = zip(analysis.opinions, self._changed[number], strict=True)
        return [new and replace(old, category=new[0], topic=new[1]) for old, new in pairs]


class Review:
    """The results stay on the disk as they were analysed, and the changes apply as they are read.

    `stored` has each file's results by its name, `job` is the summary of any one of them, and
    `first` is what they were analysed under.
    """

    def __init__(self, stored: Mapping[str, Path], job: Summary, first: Decisions) -> None:
        self._stored, self._model, self._scheme = stored, job.model, job.scheme
        self._history = [first]
        self._ruling = _Ruling(first.rules_key)
        self._lines: list[tuple[str, int]] = []
        self._counted: _Counted | None = None
        self._closed = False
        self.changes: list[str] = []
        self.revision = 0
        self.lock = threading.RLock()

    @property
    def decisions(self) -> Decisions:
        return self._history[-1]

    def close(self) -> None:
        """Stop whatever is reading the results."""
        self._closed = True

    def summary(self) -> Summary:
        """One to which no result has been added."""
        return Summary(self._model, self._scheme, labels=self.decisions.labels)

    def results(self) -> Iterator[tuple[str, Result]]:
        """Each corrected result, after its file's name."""
        edits = self.decisions.edits
        for number, (file, result, opinions) in enumerate(self._decided()):
            # What the analyst has corrected is beyond doubt.
            kept = [
                replace(opinion, confidence=1.0) if (number, index) in edits else opinion
                for index, opinion in enumerate(opinions)
                if opinion
            ]
            yield file, _with(result, kept)

    def overview(self) -> schemas.Overview:
        with self.lock:
            counts, decisions = self._count().counts, self.decisions
            piles = {
                heading.name: self._pile(counts, heading) for heading in counts.ranked("category")
            }
            if loose := piles.pop(_NO_CATEGORY, None):
                piles[""] = loose.model_copy(update={"name": "", "label": "No category"})
            zeros = dict.fromkeys(["negative", "neutral", "positive", "requests", "mentions"], 0)
            unused = [
                schemas.CategoryPile(
                    name=name, label=label, keywords=decisions.keywords(name), topics=[], **zeros
                )
                for name, label in decisions.labels.items()
                if name not in piles
            ]
            return schemas.Overview(
                revision=self.revision,
                changes=self.changes,
                reviews=counts.reviews,
                opinions=counts.opinions,
                categories=[*piles.values(), *unused],
                topics=[schemas.Pile(**asdict(counts.tally(h))) for h in counts.ranked("topic")],
            )

    def quotes(self, query: schemas.QuoteQuery) -> schemas.Quotes:
        with self.lock:
            counted = self._count()
            catalogue = counted.counts.catalogue
            numbers = counted.counts.under(catalogue.headings[0], _FEELINGS[query.feeling])
            category = _NO_CATEGORY if query.category == "" else query.category
            wanted: dict[Kind, str | None] = {"category": category, "topic": query.topic}
            for kind, name in wanted.items():
                if name is not None:
                    heading = self._heading(kind, name)
                    theirs = catalogue.numbers[kind][numbers]
                    numbers = numbers[np.isin(theirs, [heading.number] if heading else [])]
            shown = numbers.tolist()[query.offset : query.offset + query.limit]
            quotes = [self._quote((counted.results[n], counted.indices[n])) for n in shown]
            return schemas.Quotes(total=len(numbers), quotes=quotes)

    def change(self, change: schemas.Change, revision: int | None) -> schemas.Overview:
        with self.lock:
            self._check(revision)
            if len(self.changes) >= _MOST_CHANGES:
                raise InputError(f"A job takes {_MOST_CHANGES:,} changes. Save what you have.")
            decisions, said = self._after(change)
            self._history.append(decisions)
            self.changes.append(said)
            return self._revised()

    def undo(self, revision: int | None) -> schemas.Overview:
        with self.lock:
            self._check(revision)
            if not self.changes:
                raise Refusal(409, "There is nothing to undo.")
            del self._history[-1], self.changes[-1]
            return self._revised()

    def _check(self, revision: int | None) -> None:
        if revision not in (None, self.revision):
            raise Refusal(409, "The results had changed meanwhile. Check them, and try again.")

    def _revised(self) -> schemas.Overview:
        self.revision, self._counted = self.revision + 1, None
        if (key := self.decisions.rules_key) != self._ruling.key:
            is_first = key == self._history[0].rules_key
            self._ruling = _Ruling(key, None if is_first else self.decisions.rules)
        return self.overview()

    def _after(self, change: schemas.Change) -> changes.Made:
        if isinstance(change, schemas.RenameCategory | schemas.AddKeyword):
            return changes.to_category(self.decisions, change)
        if isinstance(change, schemas.RenameTopic | schemas.MoveTopic):
            return changes.to_topic(self.decisions, change, partial(self._heading, "topic"))
        number, index = map(int, change.opinion.split("-"))
        _, result, opinion = self._opinion(place := (number, index))
        return changes.to_opinion(self.decisions, change, place, result.analysis, opinion)

    def _decided(self) -> Iterator[tuple[str, Result, list[Opinion | None]]]:
        lines: list[tuple[str, int]] = []
        for file, path in self._stored.items():
            with path.open("rb") as stream:
                start = 0
                for line in stream:
                    if self._closed:
                        raise CancelledError
                    result = parse_result(line.decode())
                    yield file, result, self._decide(len(lines), result)
                    lines.append((file, start))
                    start += len(line)
        self._lines = lines

    def _decide(self, number: int, result: Result) -> list[Opinion | None]:
        ruled = self._ruling.apply(number, result.analysis)
        return [self.decisions.edited((number, index), each) for index, each in enumerate(ruled)]

    def _count(self) -> _Counted:
        if self._counted is None:
            summary, results, indices = self.summary(), array("i"), array("i")
            for number, (file, result, opinions) in enumerate(self._decided()):
                kept = {index: _listed(each) for index, each in enumerate(opinions) if each}
                summary.add(_with(result, list(kept.values())), file=file)
                if summary.opinions > len(results):
                    results.extend([number] * len(kept))
                    indices.extend(kept)
            self._counted = _Counted(summary.counts(), results, indices)
        return self._counted

    def _heading(self, kind: Kind, name: str) -> Heading | None:
        headings = self._count().counts.catalogue.headings
        return next(
            (h for h in headings if h.kind == kind and name in (h.name, *h.spellings)), None
        )

    def _pile(self, counts: Counts, heading: Heading) -> schemas.CategoryPile:
        topics = counts.within(heading, "topic", len(counts.catalogue.headings))
        return schemas.CategoryPile(
            **asdict(counts.tally(heading)),
            keywords=self.decisions.keywords(heading.name),
            topics=[schemas.Pile(**asdict(tally)) for _, tally in topics],
        )

    def _opinion(self, place: Place) -> tuple[str, Result, Opinion]:
        number, index = place
        self._count()
        if number < len(self._lines):
            file, start = self._lines[number]
            with self._stored[file].open("rb") as stream:
                stream.seek(start)
                result = parse_result(stream.readline().decode())
            for opinion in filter(None, self._decide(number, result)[index : index + 1]):
                return file, result, opinion
        raise InputError("There is no such opinion, or it has been dismissed.")

    def _quote(self, place: Place) -> schemas.Quote:
        file, result, opinion = self._opinion(place)
        text, sentence = result.analysis.text, opinion.sentence
        start = max(0, sentence.start - _CONTEXT_CHARACTERS) if sentence else 0
        shown = text[start : (sentence.end if sentence else 0) + _CONTEXT_CHARACTERS]
        return schemas.Quote(
            id=f"{place[0]}-{place[1]}",
            file=file,
            row=result.row,
            text=shown,
            start=start,
            is_whole=shown == text,
            opinion=opinion,
        )


def _with(result: Result, opinions: list[Opinion]) -> Result:
    return replace(result, analysis=replace(result.analysis, opinions=tuple(opinions)))


def _listed(opinion: Opinion) -> Opinion:
    """Every opinion needs a pile to be found in. The rules, too, take an aspect for a topic."""
    if opinion.topic and opinion.category:
        return opinion
    aspect = " ".join(opinion.aspect.text.lower().split()) if opinion.aspect else None
    return replace(
        opinion, topic=opinion.topic or aspect, category=opinion.category or _NO_CATEGORY
    )
