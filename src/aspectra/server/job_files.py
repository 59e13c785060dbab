"""The files of one job: analyse them in turn, and read their results back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from aspectra.analysis.pipeline import Request
from aspectra.errors import InputError
from aspectra.jobs.discover import requests_in
from aspectra.jobs.options import Options
from aspectra.jobs.plan import chosen_columns, run_file
from aspectra.monitor import Monitor
from aspectra.report.api import Choice
from aspectra.server.file_schemas import FileSettings
from aspectra.server.limits import Limits
from aspectra.server.preview import open_upload, report_choice
from aspectra.summary.totals import Summary
from aspectra.tables.open import open_table
from aspectra.tables.profile import TableProfile, profile_table
from aspectra.tables.source import open_source
from aspectra.tables.texts import Text, texts_of


@dataclass(frozen=True)
class JobFile:
    """`name` tells it from the job's other files. `columns` are those that hold its texts."""

    name: str
    path: Path
    settings: FileSettings
    found: TableProfile
    columns: Sequence[str]
    choice: Choice

    @classmethod
    def settle(
        cls, name: str, path: Path, settings: FileSettings, limits: Limits, monitor: Monitor
    ) -> "JobFile":
        """Whatever is wrong with a file or its settings shows here, before the slow work."""
        with open_upload(path, settings, limits) as source:
            wanted = settings.text_column
            found = profile_table(open_table(source, sheet=settings.sheet, wanted=wanted))
            columns, _ = chosen_columns(found, Options(text_column=wanted, monitor=monitor))
            if len(settings.heading) not in (0, 1, len(wanted)):
                raise InputError("Give one heading, or one for each text column.")
            choice = report_choice(found, settings, columns, monitor)
        return cls(name, path, settings, found, columns, choice)

    @property
    def total(self) -> int:
        return self.found.records * len(self.columns)

    @property
    def sample(self) -> list[str]:
        known = self.found.columns
        return [
            text for column in self.columns if column in known for text in known[column].answers
        ]

    def analyse(self, output: IO[bytes], options: Options) -> Summary:
        return run_file(self.path, output, self._own(options))

    def requests(self, options: Options) -> Iterator[Request]:
        return requests_in(self.path, self._own(options))

    def texts(self) -> Iterator[Text]:
        """Their fields have the types that a results file has lost, such as dates."""
        with open_source(self.path, encoding=self.settings.encoding) as source:
            table = open_table(source, sheet=self.settings.sheet, wanted=self.settings.text_column)
            yield from texts_of(table, self.columns, None, None)

    def _own(self, options: Options) -> Options:
        settings, kinds = self.settings, self.settings.heading
        each = kinds * len(self.columns) if len(kinds) == 1 else kinds
        return replace(
            options,
            text_column=settings.text_column,
            heading=dict(zip(settings.text_column or self.columns, each, strict=False)),
            sheet=settings.sheet,
            encoding=settings.encoding,
        )
