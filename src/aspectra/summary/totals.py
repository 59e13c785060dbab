"""Running totals of a job. Their size depends on the vocabulary, not on the number of texts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from aspectra.opinions import Analysis, Opinion, Polarity
from aspectra.text.answers import is_blank

_LISTED_FAILURES = 20
_QUOTE_LENGTHS = range(25, 111)


@dataclass(frozen=True, slots=True)
class Tally:
    """How many texts hold each polarity about one category or aspect."""

    name: str
    label: str
    negative: int
    neutral: int
    positive: int
    mentions: int  # a text with two polarities is one


_Counters = dict[Polarity | None, Counter[str]]


def _counters() -> _Counters:
    """None stands for any polarity."""
    return {polarity: Counter() for polarity in (*Polarity, None)}


@dataclass
class Summary:
    """What a job read and found.

    A record has one text for each text column, and each text is blank, failed or analysed. With
    `duplicates_dropped`, a repeated text counts only as a duplicate.
    """

    model: str
    scheme: str | None
    columns: tuple[str, ...]
    labels: Mapping[str, str] = field(repr=False)
    duplicates_dropped: bool = False
    records: int = 0
    analysed: int = 0
    blank: int = 0
    failed: int = 0
    duplicates: int = 0
    warned: int = 0
    opinions: int = 0
    failed_rows: list[int] = field(default_factory=list)  # the first twenty
    _categories: _Counters = field(default_factory=_counters, repr=False)
    _aspects: _Counters = field(default_factory=_counters, repr=False)
    _quotes: dict[tuple[str, Polarity], Opinion] = field(default_factory=dict, repr=False)

    def add(self, row: int, analysis: Analysis, *, failed: bool, duplicate: bool) -> None:
        self.records = row
        self.duplicates += duplicate
        self.warned += len(analysis.warnings) > (duplicate and self.duplicates_dropped)
        if failed:
            self.failed += 1
            if len(self.failed_rows) < _LISTED_FAILURES and row not in self.failed_rows:
                self.failed_rows.append(row)
        elif is_blank(analysis.text):
            self.blank += 1
        elif not (duplicate and self.duplicates_dropped):
            self._count(analysis.opinions)

    def categories(self) -> list[Tally]:
        """The most mentioned first."""
        return _tallies(self._categories, self.labels)

    def aspects(self) -> list[Tally]:
        """The most mentioned first, in lower case."""
        return _tallies(self._aspects, {})

    def quote(self, category: str, polarity: Polarity) -> Opinion | None:
        """Of such opinions in short sentences, the one that the model is surest of."""
        return self._quotes.get((category, polarity))

    def facts(self) -> list[tuple[str, int | str]]:
        dropped = " (left out of the totals)" if self.duplicates_dropped else ""
        return [
            ("Records", self.records),
            ("Texts analysed", self.analysed),
            ("Blank texts", self.blank),
            ("Failed texts", self.failed),
            (f"Duplicate texts{dropped}", self.duplicates),
            ("Texts with warnings", self.warned),
            ("Opinions", self.opinions),
            ("Text column", ", ".join(self.columns)),
            ("Scheme", self.scheme or "none"),
            ("Model", self.model),
        ]

    def _count(self, opinions: tuple[Opinion, ...]) -> None:
        self.analysed += 1
        self.opinions += len(opinions)
        for polarity in self._categories:
            held = [opinion for opinion in opinions if polarity in (opinion.polarity, None)]
            self._categories[polarity].update({o.category for o in held if o.category})
            self._aspects[polarity].update(
                {" ".join(o.aspect.text.lower().split()) for o in held if o.aspect}
            )
        for opinion in opinions:
            if opinion.category:
                key = (opinion.category, opinion.polarity)
                self._quotes[key] = max(self._quotes.get(key, opinion), opinion, key=_quotability)


def _quotability(opinion: Opinion) -> tuple[bool, float]:
    return bool(
        opinion.sentence and len(opinion.sentence.text) in _QUOTE_LENGTHS
    ), opinion.confidence


def _tallies(counts: _Counters, labels: Mapping[str, str]) -> list[Tally]:
    tallies = [Tally(n, labels.get(n, n), *(counts[p][n] for p in counts)) for n in counts[None]]
    return sorted(tallies, key=lambda tally: (-tally.mentions, tally.name))
