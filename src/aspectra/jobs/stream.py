"""Stream texts through the model and into a writer, keeping the totals and the journal."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import tee

from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.jobs.duplicates import Duplicates
from aspectra.jobs.journal import Entry, Journal
from aspectra.model.language import LanguageCheck
from aspectra.monitor import Monitor
from aspectra.opinions import Analysis
from aspectra.result import Result, finish
from aspectra.summary.totals import Summary
from aspectra.tables.texts import Text

# Enough to judge a file's language by, and few enough for the warning to come at once.
_LANGUAGE_SAMPLE = 30


@dataclass(frozen=True, kw_only=True)
class Job:
    pipeline: Pipeline
    texts: Iterator[Text]
    total: int
    min_confidence: float
    summary: Summary
    monitor: Monitor
    copy: Callable[[Result], None] | None = None  # is given each result too

    def run(self, write: Callable[[Result], None], journal: Journal | None) -> None:
        """The output is written from its start; what the journal has is not analysed again."""
        done = journal.done if journal else 0
        language: LanguageCheck | None = LanguageCheck(self.pipeline.model.manifest.language)
        with (
            closing(Duplicates()) as duplicates,
            self.monitor.task("Analysing", total=self.total, done=done, unit="texts") as advance,
        ):
            for position, (text, entry) in enumerate(self._entries(journal), 1):
                write(result := self._result(text, entry, duplicates))
                if self.copy:
                    self.copy(result)
                advance(position > done)
                if language:
                    language.add(text.text)
                    due = language.judged >= _LANGUAGE_SAMPLE or position == self.total
                    if due and (warning := language.warning()):
                        self.monitor.warn(warning)
                        language = None

    def _entries(self, journal: Journal | None) -> Iterator[tuple[Text, Entry]]:
        if journal:
            for entry, text in zip(journal.replay(), self.texts, strict=False):
                yield text, entry
        ahead, behind = tee(self.texts)
        requests = (Request(t.text, t.aspects) if t.is_readable else Request("") for t in ahead)
        for found, text in zip(self.pipeline.run(requests), behind, strict=True):
            analysis, error = finish(text.text, found, self.min_confidence)
            entry = Entry(analysis.opinions, analysis.warnings, analysis.language, error)
            if journal:
                journal.add(entry)
            yield text, entry

    def _result(self, text: Text, entry: Entry, duplicates: Duplicates) -> Result:
        warnings, error = text.warnings + entry.warnings, text.error or entry.error
        first = text.row
        if text.is_readable and error is None:
            first = duplicates.first_row(text.row, text.column, text.text.split(), text.aspects)
        if dropped := first != text.row and self.summary.duplicates_dropped:
            warnings += (f"Repeats row {first}, so it is left out of the totals.",)
        analysis = Analysis(text.text, entry.opinions, warnings, entry.language)
        self.summary.add(text.row, analysis, failed=error is not None, duplicate=first != text.row)
        return Result(
            row=text.row,
            fields=text.fields,
            analysis=analysis,
            error=error,
            model=self.pipeline.model.name,
            scheme=self.pipeline.scheme_name,
            column=text.column,
            duplicate_of=first if dropped else None,
        )
