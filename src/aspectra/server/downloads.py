"""A job's report, table and codebook, written with its latest changes when they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from aspectra.codebook.files import to_toml
from aspectra.report.api import Choice, ReportFile
from aspectra.report.draft import Draft
from aspectra.report.wording import listed
from aspectra.results.table_columns import Layout, storable
from aspectra.results.writers import make_writer
from aspectra.server.file_schemas import TableFormat
from aspectra.server.job_files import JobFile
from aspectra.server.review import Review
from aspectra.system.atomic import replacing
from aspectra.tables.columns.choose import Columns
from aspectra.tables.profile import profile_table
from aspectra.tables.table import Record, Table


@dataclass
class Downloads:
    """Several files make one report, and one table with a column that names them."""

    review: Review
    files: Sequence[JobFile]
    folder: Path
    explained: bool
    compare_files: bool
    codebook_text: str | None
    _revisions: dict[str, int] = field(default_factory=dict)

    def report(self) -> Path:
        return self._current("report.html", self._write_report)

    def table(self, kind: TableFormat) -> Path:
        return self._current(f"opinions.{kind}", self._write_table)

    def codebook(self) -> str:
        return storable(to_toml(self.review.decisions.codebook, over=self.codebook_text or ""))

    def _current(self, name: str, write: Callable[[Path], None]) -> Path:
        with self.review.lock:
            if self._revisions.get(name) != self.review.revision:
                with replacing(self.folder / name) as partial:
                    write(partial)
                self._revisions[name] = self.review.revision
        return self.folder / name

    def _write_report(self, path: Path) -> None:
        own = {file.name: file.choice.columns for file in self.files}
        choice = self.files[0].choice if len(own) == 1 else self._common_choice()
        with closing(Draft(self.review.summary(), self.folder)) as draft:
            for name, result in self.review.results():
                if len(own) > 1:
                    result = replace(
                        result, fields=_respelt(result.fields, own[name], choice.columns)
                    )
                draft.summary.add(result, file=name if len(own) > 1 else "")
                draft.keep(result)
            ReportFile(path).write(draft, choice, listed(list(own)))

    def _common_choice(self) -> Choice:
        each = [file.choice.columns for file in self.files]
        dates, ratings, groups = (
            next(filter(None, names), None)
            for names in zip(*((c.dates, c.ratings, c.groups) for c in each), strict=True)
        )
        by = "file" if self.compare_files else self.files[0].choice.by
        rated = next((file for file in self.files if file.choice.columns.ratings), self.files[0])
        return rated.choice._replace(columns=Columns(dates, "dmy", ratings, groups), by=by)

    def _write_table(self, path: Path) -> None:
        if len(self.files) == 1:
            layout = Layout(self.files[0].found, self.files[0].columns, explained=self.explained)
        else:
            untyped = all(file.found.table.untyped for file in self.files)
            joined = Table("", lambda: map(Record, self._fields()), untyped=untyped)
            layout = Layout(profile_table(joined), [], explained=self.explained)
        if path.suffix == ".xlsx":
            from aspectra.results.xlsx import check_excel_limits

            for file in self.files:
                check_excel_limits(file.found, layout)
        summary = self.review.summary()
        summary.columns = tuple(dict.fromkeys(chain.from_iterable(f.columns for f in self.files)))
        with path.open("wb") as stream:
            writer = make_writer(
                path.suffix, stream, layout=layout, summary=summary, scratch=path.parent
            )
            try:
                for (name, result), fields in zip(
                    self.review.results(), self._fields(), strict=True
                ):
                    summary.add(result, file=name)
                    writer.write(replace(result, fields=fields))
                writer.finish()
            except BaseException:
                writer.abandon()
                raise

    def _fields(self) -> Iterator[dict[str, Any]]:
        taken = {name.casefold() for file in self.files for name in file.found.columns}
        key = "file"
        while key in taken:
            key = f"source_{key}"
        for file in self.files:
            named = {key: file.name} if len(self.files) > 1 else {}
            yield from (named | text.fields for text in file.texts())


def _respelt(fields: dict[str, Any], own: Columns, common: Columns) -> dict[str, Any]:
    """Files may name their columns differently, and write their dates in different orders."""
    cells = [
        (common.groups, own.group(fields)),
        (common.ratings, own.rating(fields)),
        (common.dates, own.day(fields)),
    ]
    return {name: cell for name, cell in cells if name}
