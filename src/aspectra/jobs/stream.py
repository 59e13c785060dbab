"""Stream texts through the model and into a writer, keeping the totals and the journal."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import tee

from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.jobs.duplicates import Duplicates
from aspectra.jobs.forecast import Forecast
from aspectra.jobs.journal import Journal
from aspectra.monitor import Monitor
from aspectra.opinions import Analysis
from aspectra.result import Result, finish
from aspectra.summary.category_advice import CategoryAdvice
from aspectra.summary.totals import Summary
from aspectra.tables.texts import Text
from aspectra.text.language_names import LANGUAGE_NAMES
from aspectra.text.pros_cons import Heading

# Whole reviews differ more in length than sentences do, so it takes more to fill the batches.
_PASSAGES_AHEAD = 640


@dataclass(frozen=True, kw_only=True)
class Job:
    pipeline: Pipeline
    texts: Iterator[Text]
    headings: Mapping[str, Heading | None]  # by text column
    total: int
    min_confidence: float
    summary: Summary
    monitor: Monitor
    copy: Callable[[Result], None] | None = None  # is given each result too

    def run(self, write: Callable[[Result], None], journal: Journal | None) -> None:
        """The output is written from its start; what the journal has is not analysed again."""
        done = journal.done if journal else 0
        failed = foreign = False  # each is told of once
        advice = CategoryAdvice.for_own(self.pipeline.scheme)
        forecast = Forecast(self.total - done, self.pipeline.model, self.monitor)
        with (
            closing(Duplicates()) as duplicates,
            self.monitor.task("Analysing", total=self.total, done=done, unit="texts") as advance,
        ):
            for position, text, saved, found in self._analyses(journal):
                analysis, error = finish(text.text, saved or found, self.min_confidence)
                if journal and not (saved or error):
                    journal.add(position, analysis)
                write(result := self._result(text, analysis, text.error or error, duplicates))
                if advice:
                    advice.add(result)
                if self.copy:
                    self.copy(result)
                if result.error and not failed:
                    self.monitor.warn(f"Row {text.row:,} could not be analysed. {result.error}")
                    failed = True
                if analysis.is_foreign and not foreign:
                    self.monitor.warn(self._foreign_warning(text.row, analysis.language))
                    foreign = True
                forecast.advance(not saved)
                advance(not saved)
        if advice:
            advice.tell(self.monitor)

    def _foreign_warning(self, row: int, language: str | None) -> str:
        found, own = (
            LANGUAGE_NAMES.get(c or "") for c in (language, self.pipeline.model.language.own)
        )
        return (
            f"Row {row:,} seems to be in {found}, and the model reads only {own}. Texts in other "
            "languages get no opinions. Translate them, or train a model on their language."
        )

    def _analyses(
        self, journal: Journal | None
    ) -> Iterator[tuple[int, Text, Analysis | None, Analysis | Exception]]:
        """Each text with its position, its saved analysis, and what the pipeline made of it."""
        ahead, behind = tee(
            (position, text, journal.find(position, text.text) if journal else None)
            for position, text in enumerate(self.texts, 1)
        )
        requests = (
            Request(text.text, text.aspects, self.headings[text.column])
            if text.is_readable and not saved
            else Request("")
            for _, text, saved in ahead
        )
        pipeline = replace(self.pipeline, ahead=_PASSAGES_AHEAD)
        for found, waiting in zip(pipeline.run(requests), behind, strict=True):
            yield *waiting, found

    def _result(
        self, text: Text, analysis: Analysis, error: str | None, duplicates: Duplicates
    ) -> Result:
        warnings = text.warnings + analysis.warnings
        first = text.row
        if text.is_readable and error is None:
            first = duplicates.first_row(text.row, text.column, text.text.split(), text.aspects)
        if dropped := first != text.row and self.summary.duplicates_dropped:
            warnings += (f"Repeats row {first}, so it is left out of the totals.",)
        analysis = replace(analysis, warnings=warnings)
        result = Result(
            row=text.row,
            fields=text.fields,
            analysis=analysis,
            error=error,
            model=self.pipeline.model.name,
            scheme=self.pipeline.scheme_name,
            column=text.column,
            duplicate_of=first if dropped else None,
        )
        self.summary.add(result, duplicate=first != text.row)
        return result
