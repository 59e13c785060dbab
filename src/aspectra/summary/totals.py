"""What a set of results holds, gathered in one pass."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from aspectra.opinions import Opinion, Polarity
from aspectra.result import Result
from aspectra.summary.catalogue import Catalogue, Heading
from aspectra.summary.category_labels import packaged_labels
from aspectra.summary.counts import Counts, Piles, Tally
from aspectra.summary.ledger import Feeling, Ints, Ledger, Numbering, Origin, feeling_of
from aspectra.text.answers import is_blank

_LISTED_FAILURES = 20


@dataclass
class Summary:
    """What a job read and found.

    A record has one text for each text column, and each text is blank, failed or analysed. With
    `duplicates_dropped`, a repeated text counts only as a duplicate. `non_answers` are the blank
    texts that hold something such as "N/A". `foreign` counts, by language, the analysed texts that
    the model could not read; they are in no tally and no share.
    """

    model: str = ""
    scheme: str | None = None
    columns: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict, repr=False)
    duplicates_dropped: bool = False
    records: int = 0
    analysed: int = 0
    blank: int = 0
    failed: int = 0
    duplicates: int = 0
    warned: int = 0
    opinions: int = 0
    failed_rows: list[int] = field(default_factory=list)  # the first twenty
    non_answers: int = 0
    foreign: Counter[str | None] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.ledger = Ledger()
        self._row: tuple[str, int] | None = None
        self._columns: set[str | None] = set()

    def add(self, result: Result, *, duplicate: bool = False, file: str = "") -> None:
        """Count the next result.

        `duplicate` marks a repeat that is counted all the same. `file` names the results file.
        """
        # Joined files can have the same row twice running, but never for one column.
        if (file, result.row) != self._row or result.column in self._columns:
            self.records += 1
            self._row, self._columns = (file, result.row), set()
        self._columns.add(result.column)
        origins, analysis = self.ledger.origins, result.analysis
        origin = Origin(result.model, result.scheme, result.column, file)
        number = origins.setdefault(origin, len(origins))
        dropped = result.duplicate_of is not None
        self.duplicates_dropped |= dropped
        self.duplicates += duplicate or dropped
        self.warned += len(analysis.warnings) > dropped
        if result.error is not None:
            self.failed += 1
            if len(self.failed_rows) < _LISTED_FAILURES and result.row not in self.failed_rows:
                self.failed_rows.append(result.row)
        elif is_blank(analysis.text):
            self.blank += 1
            self.non_answers += bool(analysis.text.strip())
        elif not dropped:
            self.analysed += 1
            if analysis.is_foreign:
                self.foreign[analysis.language] += 1
            else:
                self.opinions += len(analysis.opinions)
                self.ledger.add(analysis.opinions, self.records, number)

    def categories(self) -> list[Tally]:
        """Numbers of texts, the most mentioned first."""
        return self._tallies(self.ledger.categories, "category", self.category_labels())

    def topics(self) -> list[Tally]:
        """Numbers of texts, the most mentioned first. Empty from a model without topics."""
        return self._tallies(self.ledger.topics, "topic", {})

    def aspects(self) -> list[Tally]:
        """Numbers of texts, the most mentioned first, as they are spelt but in lower case."""
        return self._tallies(self.ledger.spellings, "spelling", {})

    def counts(self) -> Counts:
        """Numbers of reviews with spellings merged, as the terminal, workbook and report show."""
        return Counts(Catalogue(self.ledger, self.category_labels()))

    def category_labels(self) -> Mapping[str, str]:
        """Every category that could have been found, as far as that is known."""
        return self.labels or packaged_labels(origin.scheme for origin in self.ledger.origins)

    def quote(self, category: str, polarity: Polarity) -> Opinion | None:
        """The most quotable of such opinions."""
        feeling = feeling_of(Opinion(polarity=polarity))
        return self.best_quote(
            Heading(0, "category", category, category, spellings=[category]), feeling
        )

    def best_quote(self, heading: Heading, feeling: Feeling) -> Opinion | None:
        """The same for a category or a topic of `counts`."""
        found = (
            quote
            for (category, topic, felt), quote in self.ledger.quotes.items()
            if felt == feeling
            and (topic if heading.kind == "topic" else category) in heading.spellings
        )
        return max(found, key=lambda quote: quote[0], default=(0, None))[1]

    def facts(self) -> list[tuple[str, int | str]]:
        dropped = " (left out of the totals)" if self.duplicates_dropped else ""
        return [
            ("Records", self.records),
            ("Texts analysed", self.analysed),
            ("Blank texts", self.blank),
            ("Failed texts", self.failed),
            (f"Duplicate texts{dropped}", self.duplicates),
            ("Texts with warnings", self.warned),
            ("Texts in another language", self.foreign.total()),
            ("Opinions", self.opinions),
            ("Text column", ", ".join(self.columns)),
            ("Scheme", self.scheme or "none"),
            ("Model", self.model),
        ]

    def _tallies(self, numbering: Numbering, column: str, labels: Mapping[str, str]) -> list[Tally]:
        opinions = self.ledger.opinions()
        names = numbering.names()
        numbers: Ints = getattr(opinions, column)
        piles = Piles(numbers, opinions.feeling, opinions.text, len(names))
        tallies = [piles.tally(n, name, labels.get(name, name)) for n, name in enumerate(names)]
        return sorted(tallies, key=lambda tally: (-tally.mentions, tally.name))


def summarise(results: Iterable[Result]) -> Summary:
    """Gather any results. `Summary.add` takes more, and the counts can be read at any point."""
    summary = Summary()
    for result in results:
        summary.add(result)
    return summary
