"""Settle everything that can go wrong, then run the job."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import IO

from aspectra.analysis.pipeline import Pipeline
from aspectra.jobs.options import Options
from aspectra.jobs.output_file import OutputFile
from aspectra.jobs.stream import Job
from aspectra.model.folder import load_model
from aspectra.model.model import Model, Scheme
from aspectra.model.schemes import guess_scheme, is_auto, resolve_scheme
from aspectra.monitor import Monitor
from aspectra.result import JsonWriter, Result
from aspectra.results.table_columns import Layout
from aspectra.results.writers import JSON_FORMATS, make_writer
from aspectra.summary.totals import Summary
from aspectra.system.checksums import sha256
from aspectra.system.cores import worker_count
from aspectra.system.paths import StrPath
from aspectra.tables.columns.choose import choose_columns
from aspectra.tables.columns.text import choose_text_column, find_column
from aspectra.tables.open import open_table
from aspectra.tables.profile import TableProfile, profile_table
from aspectra.tables.source import open_source
from aspectra.tables.table import Record, Table
from aspectra.tables.texts import texts_of

# A path, a binary stream for JSON Lines, a function to call with each result, or nowhere.
Output = StrPath | IO[bytes] | Callable[[Result], None] | None


def run_file(file: StrPath, output: Output, options: Options) -> Summary:
    target = OutputFile(output, file) if isinstance(output, str | os.PathLike) else output
    with open_source(file, encoding=options.encoding) as source:
        wanted = [*options.text_columns, *filter(None, [options.aspect_column])]
        table = open_table(source, sheet=options.sheet, wanted=wanted)

        def identity() -> str:
            return ascii((sha256(source.path), options.sheet, options.encoding))

        return _analyze(table, identity, target, options, file)


def analyze_texts(texts: Sequence[object], output: Output, options: Options) -> Summary:
    """The same job on texts that are in memory."""
    target = OutputFile(output, None) if isinstance(output, str | os.PathLike) else output
    return _analyze(table_of(texts), lambda: ascii(texts), target, options)


def table_of(texts: Sequence[object]) -> Table:
    return Table("--text", lambda: (Record({"text": text}) for text in texts), ["text"])


def _analyze(
    table: Table,
    identity: Callable[[], str],
    target: OutputFile | IO[bytes] | Callable[[Result], None] | None,
    options: Options,
    file: StrPath | None = None,
) -> Summary:
    monitor = options.monitor
    found = profile_table(table, options.limit)
    for note in table.notes:
        monitor.note(note)
    columns, aspect_column = _columns(found, options)
    report = _report(found, columns, file, options)
    model = options.model
    if not isinstance(model, Model):
        model = load_model(model, linker=options.linker, device=options.device)
    sample = [text for c in columns if c in found.columns for text in found.columns[c].sample]
    pipeline = Pipeline(
        model, _scheme(model, sample, options), worker_count(options.threads), options.explain
    )
    pipeline.check_ability(classify=aspect_column is not None)
    summary = Summary(
        model.name, pipeline.scheme_name, tuple(columns), pipeline.labels, options.drop_duplicates
    )
    job = Job(
        pipeline=pipeline,
        texts=texts_of(table, columns, aspect_column, options.limit),
        total=found.records * len(columns),
        min_confidence=options.min_confidence,
        summary=summary,
        monitor=monitor,
    )
    with report as spool:
        job = replace(job, copy=spool.write if spool else None)
        if isinstance(target, OutputFile):
            settings = (
                columns,
                aspect_column,
                options.limit,
                options.min_confidence,
                options.explain,
            )
            scheme = pipeline.scheme and pipeline.scheme.info
            parts = {
                "input": identity(),
                "model": model.checksum,
                "options": ascii((*settings, options.drop_duplicates, options.linker, scheme)),
            }
            _write_file(job, target, found, parts)
        elif callable(target):
            job.run(target, None)
        else:
            job.run(JsonWriter(target).write if target else lambda result: None, None)
    return summary


def _report(
    found: TableProfile, texts: Sequence[str], file: StrPath | None, options: Options
) -> AbstractContextManager[JsonWriter | None]:
    if options.report is None:
        return nullcontext()
    from aspectra.jobs.reporting import reporting
    from aspectra.report.api import ReportFile

    page = ReportFile(options.report, file)
    columns = choose_columns(found, options.page, options.monitor, besides=texts)
    return reporting(page, columns, found.table.name if file else "one text")


def _columns(found: TableProfile, options: Options) -> tuple[list[str], str | None]:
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


def _scheme(model: Model, sample: Sequence[str], options: Options) -> Scheme | None:
    if not is_auto(options.categories):
        return resolve_scheme(model, options.categories, options.monitor)
    scheme = guess_scheme(model, sample)
    if scheme:
        options.monitor.note(f"Chose the '{scheme.info.name}' categories; --categories changes it.")
    return scheme


def _write_file(job: Job, target: OutputFile, found: TableProfile, parts: dict[str, str]) -> None:
    from aspectra import __version__

    layout = Layout(found, job.summary.columns, explained=job.pipeline.explain)
    if target.format == ".xlsx":
        from aspectra.results.xlsx import check_excel_limits

        check_excel_limits(found, layout)
    if target.format not in JSON_FORMATS:
        _note_clashes(layout, job.monitor)
    target.check_space(sum(p.characters for p in found.columns.values() if not p.nested))

    with target.open(parts | {"version of Aspectra": __version__}) as (stream, journal, scratch):
        if journal and journal.restarted:
            changed = " and the ".join(journal.restarted)
            job.monitor.note(f"Starting afresh: the {changed} changed since the unfinished job.")
        elif journal and journal.done:
            job.monitor.note(f"Resuming: {journal.done:,} of {job.total:,} texts are already done.")
        writer = make_writer(
            target.format, stream, layout=layout, summary=job.summary, scratch=scratch
        )
        try:
            job.run(writer.write, journal)
            writer.finish()
        except BaseException:
            writer.abandon()
            raise


def _note_clashes(layout: Layout, monitor: Monitor) -> None:
    for old, new in layout.renamed.items():
        monitor.note(f"Your column '{old}' is written as '{new}', since the results have one.")
    for old, new in layout.displaced.items():
        monitor.note(f"The results' column '{old}' is written as '{new}', since you have one.")
