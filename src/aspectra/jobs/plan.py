"""Settle everything that can go wrong, then run the job."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from aspectra import __version__
from aspectra.analysis.pipeline import Pipeline
from aspectra.errors import InputError
from aspectra.jobs.journal import Journal
from aspectra.jobs.options import Options
from aspectra.jobs.output_file import OutputFile, work_folder
from aspectra.jobs.stream import Job
from aspectra.model.folder import load_model
from aspectra.model.guess_scheme import guess_scheme
from aspectra.model.model import Model, Scheme
from aspectra.model.schemes import is_auto, resolve_scheme
from aspectra.monitor import Monitor
from aspectra.result import JsonWriter, Result
from aspectra.results.table_columns import Layout
from aspectra.results.writers import JSON_FORMATS, make_writer
from aspectra.summary.totals import Summary
from aspectra.system.atomic import Destination
from aspectra.system.checksums import sha256
from aspectra.system.cores import worker_count
from aspectra.system.paths import StrPath
from aspectra.tables.columns.headings import HEADINGS, read_heading
from aspectra.tables.columns.text import choose_text_column, find_column
from aspectra.tables.open import open_table
from aspectra.tables.profile import TableProfile, profile_table
from aspectra.tables.source import open_source
from aspectra.tables.table import Record, Table
from aspectra.tables.texts import Text, texts_of
from aspectra.text.pros_cons import Heading

# A path, a binary stream for JSON Lines, a function to call with each result, or nowhere.
Output = StrPath | IO[bytes] | Callable[[Result], None] | None
_Reporting = Callable[[Summary, Path], AbstractContextManager[Callable[[Result], None] | None]]
_Target = OutputFile | IO[bytes] | Callable[[Result], None] | None
_MEANINGS = {
    "Pros:": "pros: a thing that is only named there is praised",
    "Cons:": "cons: a thing that is only named there is faulted",
    "Suggestions:": "suggestions: a thing that is only named there is asked for",
    None: "comments of any kind",
}


def run_file(file: StrPath, output: Output, options: Options) -> Summary:
    target = OutputFile(output, file) if isinstance(output, str | os.PathLike) else output
    with open_source(file, encoding=options.encoding) as source:
        wanted = [*options.text_columns, *filter(None, [options.aspect_column])]
        table = open_table(source, sheet=options.sheet, wanted=wanted)

        def identity() -> str:
            return ascii((sha256(source.path), options.sheet, options.encoding))

        return _analyze(_Input(table, file, identity, source.check_unchanged), target, options)


def analyze_texts(texts: Sequence[object], output: Output, options: Options) -> Summary:
    """The same job on texts that are in memory."""
    target = OutputFile(output, None) if isinstance(output, str | os.PathLike) else output
    given = _Input(table_of(texts), None, lambda: ascii(texts), lambda: None)
    return _analyze(given, target, options)


def table_of(texts: Sequence[object]) -> Table:
    return Table("--text", lambda: (Record({"text": text}) for text in texts), ["text"])


class _Input(NamedTuple):
    table: Table
    file: StrPath | None
    identity: Callable[[], str]
    check_unchanged: Callable[[], None]

    def watched(self, texts: Iterator[Text]) -> Iterator[Text]:
        """No text of a file that has changed may reach the results or the journal."""
        for text in texts:
            self.check_unchanged()
            yield text
        self.check_unchanged()


def _analyze(given: _Input, target: _Target, options: Options) -> Summary:
    monitor = options.monitor
    found = profile_table(given.table, options.limit)
    for note in given.table.notes:
        monitor.note(note)
    columns, aspect_column = chosen_columns(found, options)
    headings = chosen_headings(found, columns, options)
    page, reporting = _report(found, columns, given.file, options)
    pipeline = _pipeline(found, columns, options)
    pipeline.check_ability(classify=aspect_column is not None)
    model, scheme = pipeline.model, pipeline.scheme
    summary = Summary(
        model.name, pipeline.scheme_name, tuple(columns), pipeline.labels, options.drop_duplicates
    )
    job = Job(
        pipeline=pipeline,
        texts=given.watched(texts_of(given.table, columns, aspect_column, options.limit)),
        headings=headings,
        total=found.records * len(columns),
        min_confidence=options.min_confidence,
        summary=summary,
        monitor=monitor,
    )
    layout = Layout(found, columns, explained=options.explain)
    if isinstance(target, OutputFile):
        _check_output(target, found, layout, monitor)

    def identity() -> dict[str, str]:
        read = (headings, aspect_column, options.limit, options.drop_duplicates)
        asked = (options.min_confidence, options.explain, options.linker, scheme and scheme.info)
        return {
            "input": given.identity(),
            "model": model.checksum,
            "options": ascii((read, asked)),
            "codebook": scheme.rules.codebook.fingerprint if scheme and scheme.rules else "",
            "version of Aspectra": __version__,
        }

    # The journal is kept until the report, too, is written.
    home = target if isinstance(target, OutputFile) else page if target is None else None
    with work_folder(home, identity) as (journal, scratch), reporting(summary, scratch) as keep:
        _note_resuming(journal, job)
        with _writing(target, layout, summary, scratch) as write:
            replace(job, copy=keep).run(write, journal)
    if summary.failed and not summary.analysed:
        monitor.warn("No text could be analysed. The `error` of each result says why.")
    return summary


def _report(
    found: TableProfile, texts: Sequence[str], file: StrPath | None, options: Options
) -> tuple[Destination | None, _Reporting]:
    if options.report is None:
        return None, lambda summary, scratch: nullcontext()
    from aspectra.jobs.reporting import reporting
    from aspectra.report.api import ReportFile, choose

    page = ReportFile(options.report, file)
    choice = choose(found, options.page, options.monitor, besides=texts)
    return page, partial(reporting, page, choice, found.table.name if file else "one text")


def _pipeline(found: TableProfile, columns: Sequence[str], options: Options) -> Pipeline:
    model = options.model
    if not isinstance(model, Model):
        model = load_model(model, linker=options.linker, device=options.device)
    sample = [text for c in columns if c in found.columns for text in found.columns[c].answers]
    scheme = _scheme(model, sample, options)
    return Pipeline(model, scheme, worker_count(options.threads), options.explain)


def chosen_columns(found: TableProfile, options: Options) -> tuple[list[str], str | None]:
    if not found.columns and not found.records:
        return list(options.text_columns) or ["text"], options.aspect_column
    aspects = find_column(found, options.aspect_column) if options.aspect_column else None
    if options.text_columns:
        return list(dict.fromkeys(find_column(found, c) for c in options.text_columns)), aspects
    column, unread = choose_text_column(found, besides=aspects)
    if list(found.columns) != ["text"]:
        others = ", ".join(f"'{name}'" for name in unread)
        more = f" There is also text in {others}; --text-column chooses." if unread else ""
        options.monitor.note(f"Took '{column}' as the text column.{more}")
    return [column], aspects


def chosen_headings(
    found: TableProfile, columns: Sequence[str], options: Options
) -> dict[str, Heading | None]:
    given = {
        name and find_column(found, str(name)): kind for name, kind in options.headings.items()
    }
    if stray := given.keys() - {"", *columns}:
        raise InputError(f"--heading names '{stray.pop()}', which is not a --text-column.")
    headings: dict[str, Heading | None] = {}
    for column in columns:
        if kind := given.get(column, given.get("")):
            headings[column] = HEADINGS[kind.lower()]
            continue
        headings[column] = heading = read_heading(column, found.table.captions.get(column, ""))
        if heading or len(columns) > 1:
            meaning = _MEANINGS[heading]
            options.monitor.note(f"Read '{column}' as {meaning}; --heading changes it.")
    return headings


def _scheme(model: Model, sample: Sequence[str], options: Options) -> Scheme | None:
    if not is_auto(options.categories):
        return resolve_scheme(model, options.categories, options.monitor, sample)
    scheme = guess_scheme(model, sample)
    if scheme:
        options.monitor.note(f"Chose the '{scheme.info.name}' categories; --categories changes it.")
    return scheme


def _check_output(
    target: OutputFile, found: TableProfile, layout: Layout, monitor: Monitor
) -> None:
    if target.format == ".xlsx":
        from aspectra.results.xlsx import check_excel_limits

        check_excel_limits(found, layout)
    target.check_space(sum(p.characters for p in found.columns.values() if not p.nested))
    if target.format in JSON_FORMATS:
        return
    for old, new in layout.renamed.items():
        monitor.note(f"Your column '{old}' is written as '{new}', since the results have one.")
    for old, new in layout.displaced.items():
        monitor.note(f"The results' column '{old}' is written as '{new}', since you have one.")


def _note_resuming(journal: Journal | None, job: Job) -> None:
    if journal and journal.restarted:
        changed = " and the ".join(journal.restarted)
        job.monitor.note(f"Starting afresh: the {changed} changed since the unfinished job.")
    elif journal and journal.done:
        job.monitor.note(f"Resuming: {journal.done:,} of {job.total:,} texts are already done.")


@contextmanager
def _writing(
    target: _Target, layout: Layout, summary: Summary, scratch: Path
) -> Iterator[Callable[[Result], None]]:
    """Yields what to call with each result."""
    if isinstance(target, OutputFile):
        with target.open(scratch) as stream:
            writer = make_writer(
                target.format, stream, layout=layout, summary=summary, scratch=scratch
            )
            try:
                yield writer.write
                writer.finish()
            except BaseException:
                writer.abandon()
                raise
    elif target is None:
        yield lambda result: None
    else:
        yield target if callable(target) else JsonWriter(target).write
