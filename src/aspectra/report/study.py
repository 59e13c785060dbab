"""Read the results twice: to learn their aspects, periods and groups, and then to count."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby

from aspectra.result import Result
from aspectra.summary.aspect_groups import Spellings, spelling
from aspectra.summary.counts import Breakdown, Remark, Review, Subject
from aspectra.summary.periods import Periods, divide, spelt
from aspectra.tables.columns.choose import Columns
from aspectra.text.answers import is_blank

MOST_GROUPS = 60
_LISTED_FAILURES = 20

Results = Callable[[], Iterable[Result]]


@dataclass
class Facts:
    """What was analysed. `blank`, `failed`, `repeats` and `analysed` count texts."""

    records: int = 0
    analysed: int = 0
    blank: int = 0
    failed: int = 0
    repeats: int = 0
    opinions: int = 0
    failed_rows: list[int] = field(default_factory=list)
    sources: dict[tuple[str, str | None, str | None], None] = field(default_factory=dict)

    def add(self, record: Sequence[Result]) -> None:
        self.records += 1
        for result in record:
            self.sources[result.model, result.scheme, result.column] = None
            if result.error is not None:
                self.failed += 1
                if len(self.failed_rows) < _LISTED_FAILURES and result.row not in self.failed_rows:
                    self.failed_rows.append(result.row)
            elif _counts(result):
                self.analysed += 1
                self.opinions += len(result.analysis.opinions)
            elif result.duplicate_of:
                self.repeats += 1
            else:
                self.blank += 1


class Study:
    """`spellings` has each aspect's, under its name. Memory does not grow with the texts."""

    def __init__(self, results: Results, columns: Columns) -> None:
        self._results, self.columns = results, columns
        self.facts = Facts()
        spellings, ratings = Spellings(), set()
        days: Counter[date | None] = Counter()
        groups: Counter[str | None] = Counter()
        for record in self._records():
            self.facts.add(record)
            if counted := list(filter(_counts, record)):
                spellings.add(o for result in counted for o in result.analysis.opinions)
                days[columns.day(record[0].fields)] += 1
                groups[columns.group(record[0].fields)] += 1
                ratings.add(columns.rating(record[0].fields))

        self.spellings = spellings.groups()
        self._aspects = {
            words: Subject("aspect", name)
            for name, each in self.spellings.items()
            for words in each
        }
        dated = {day: count for day, count in days.items() if day}
        self.periods: Periods | None = divide(dated) if dated else None
        given = [rating for rating in ratings if rating is not None]
        self.rating_range = (min(given), max(given)) if given else None
        names = [name for name, _ in groups.most_common() if name is not None]
        self._groups = {name: min(index, MOST_GROUPS) for index, name in enumerate(names)}
        self.groups = [name or "(blank)" for name in names[:MOST_GROUPS]]
        if others := len(names[MOST_GROUPS:]):
            self.groups.append(f"{others:,} more, together")

        periods = len(self.periods.starts) if self.periods else 0
        self.breakdown = Breakdown(periods=periods, groups=len(self.groups))
        for review in self.reviews():
            self.breakdown.add(review)

    def reviews(self) -> Iterator[Review]:
        """Each record that has an analysed text."""
        for record in self._records():
            if not (counted := list(filter(_counts, record))):
                continue
            remarks = [
                Remark(
                    opinion,
                    Subject("category", opinion.category) if opinion.category else None,
                    self._aspects.get(spelling(opinion)),
                )
                for result in counted
                for opinion in result.analysis.opinions
            ]
            fields = record[0].fields
            day, group = self.columns.day(fields), self.columns.group(fields)
            yield Review(
                record[0].row,
                remarks,
                rating=self.columns.rating(fields),
                period=self.periods.index(day) if self.periods and day else None,
                group=None if group is None else self._groups[group],
                day=spelt(day) if day else None,
            )

    def _records(self) -> Iterator[list[Result]]:
        for _, same_row in groupby(self._results(), key=lambda result: result.row):
            # Joined files can have the same row twice running, but never for one column.
            record: list[Result] = []
            for result in same_row:
                if any(result.column == earlier.column for earlier in record):
                    yield record
                    record = []
                record.append(result)
            yield record


def _counts(result: Result) -> bool:
    return result.error is None and not result.duplicate_of and not is_blank(result.analysis.text)
