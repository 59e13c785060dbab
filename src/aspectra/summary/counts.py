"""Count reviews by what they are about, overall and for each period and group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from aspectra.opinions import Opinion, Polarity
from aspectra.summary.statistics import Mean, wilson

_LONGEST_EXPRESSION = 40
# These carry an opinion in their sentence, and say nothing in a list.
_BARE = frozenset("no not never nothing cannot can't doesn't don't didn't".split())


class Subject(NamedTuple):
    kind: Literal["category", "aspect", "anything"]
    name: str


ANYTHING = Subject("anything", "")


class Remark(NamedTuple):
    """An opinion, with its category and the group of its aspect."""

    opinion: Opinion
    category: Subject | None
    aspect: Subject | None

    @property
    def subjects(self) -> list[Subject]:
        return [subject for subject in (self.category, self.aspect) if subject]


class Review(NamedTuple):
    """One record, over all of its text columns."""

    row: int
    remarks: Sequence[Remark]
    rating: float | None = None
    period: int | None = None
    group: int | None = None
    day: str | None = None


@dataclass(slots=True)
class Counts:
    """Numbers of reviews. One that both praises and complains counts once under each."""

    mentions: int = 0
    negative: int = 0
    neutral: int = 0
    positive: int = 0

    def add(self, polarities: Iterable[Polarity]) -> None:
        self.mentions += 1
        for polarity in polarities:
            setattr(self, polarity, getattr(self, polarity) + 1)

    @property
    def interval(self) -> tuple[float, float]:
        """For the share of the mentions that complain."""
        return wilson(self.negative, self.mentions)


@dataclass
class Slice:
    """Some of the reviews: all of them, or those of one period or group."""

    reviews: int = 0
    rating: Mean = field(default_factory=Mean)
    counts: defaultdict[Subject, Counts] = field(default_factory=lambda: defaultdict(Counts))

    def of(self, subject: Subject) -> Counts:
        return self.counts.get(subject) or Counts()


class Breakdown:
    def __init__(self, *, periods: int, groups: int) -> None:
        self.whole = Slice()
        self.periods = [Slice() for _ in range(periods)]
        self.groups = [Slice() for _ in range(groups)]
        self.complainers_rating: defaultdict[Subject, Mean] = defaultdict(Mean)
        # For a subject and a polarity, the reviews that use each expression, and name each aspect.
        self.expressions: defaultdict[tuple[Subject, Polarity], Counter[str]] = defaultdict(Counter)
        self.aspects: defaultdict[tuple[Subject, Polarity], Counter[Subject]] = defaultdict(Counter)

    def add(self, review: Review) -> None:
        held: defaultdict[Subject, set[Polarity]] = defaultdict(set)
        # Dictionaries, because a set's order would decide ties differently in each run.
        expressions: dict[tuple[Subject, Polarity, str], None] = {}
        aspects: dict[tuple[Subject, Polarity, Subject], None] = {}
        for remark in review.remarks:
            polarity, expression = remark.opinion.polarity, remark.opinion.expression
            for subject in (ANYTHING, *remark.subjects):
                held[subject].add(polarity)
            words = " ".join(expression.text.lower().split()) if expression else ""
            if 0 < len(words) <= _LONGEST_EXPRESSION and words not in _BARE:
                expressions |= dict.fromkeys((s, polarity, words) for s in remark.subjects)
            if remark.category and remark.aspect:
                aspects[remark.category, polarity, remark.aspect] = None
        for subject, polarity, words in expressions:
            self.expressions[subject, polarity][words] += 1
        for subject, polarity, aspect in aspects:
            self.aspects[subject, polarity][aspect] += 1

        slices = [self.whole]
        slices += [] if review.period is None else [self.periods[review.period]]
        slices += [] if review.group is None else [self.groups[review.group]]
        for each in slices:
            each.reviews += 1
            each.rating.add(review.rating)
            for subject, polarities in held.items():
                each.counts[subject].add(polarities)
        for subject, polarities in held.items():
            if Polarity.NEGATIVE in polarities:
                self.complainers_rating[subject].add(review.rating)

    def uncategorised(self) -> list[Subject]:
        """The aspects that are usually praised or complained about under no category."""
        placed: Counter[Subject] = Counter()
        for (_, polarity), aspects in self.aspects.items():
            placed.update(aspects if polarity != Polarity.NEUTRAL else ())
        counts = {aspect: self.whole.of(aspect) for aspect in self.ranked("aspect")}
        return [a for a, own in counts.items() if 2 * placed[a] < own.negative + own.positive]

    def ranked(self, kind: str) -> list[Subject]:
        """The subjects of a kind, the most mentioned first."""
        counts = {s: c.mentions for s, c in self.whole.counts.items() if s.kind == kind}
        return sorted(counts, key=lambda s: (-counts[s], s.name))
