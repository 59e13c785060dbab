"""`aspectra analyze`."""

import sys
from typing import IO, Annotated

import typer

from aspectra.cli.console import ConsoleMonitor, say
from aspectra.cli.options import (
    ByOption,
    CategoriesOption,
    DateColumnOption,
    DateOrderOption,
    DeviceOption,
    EncodingOption,
    LimitOption,
    LinkerOption,
    ModelOption,
    RatingColumnOption,
    SheetOption,
    TextColumnOption,
    ThreadsOption,
)
from aspectra.errors import InputError


def analyze(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="Reviews, or - for standard input.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .csv, .tsv, .xlsx, .jsonl, .json or .parquet file. Without it, a terminal "
            "gets a summary and a pipe gets JSON Lines.",
        ),
    ] = None,
    report: Annotated[
        str | None, typer.Option(metavar="HTML", help="Also write a report, as one web page.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="Analyse this text, not a file.")] = None,
    text_column: TextColumnOption = None,
    aspect_column: Annotated[
        str | None, typer.Option(metavar="C", help="Score the aspects that this column names.")
    ] = None,
    heading: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[C=]pros|cons|suggestions|none",
            help="What a text column's answers are. Default: read from its name.",
        ),
    ] = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    limit: LimitOption = None,
    categories: CategoriesOption = "auto",
    min_confidence: Annotated[
        float, typer.Option(metavar="P", help="Leave out opinions that are less sure than this.")
    ] = 0.0,
    drop_duplicates: Annotated[
        bool, typer.Option("--drop-duplicates", help="Leave repeated texts out of the totals.")
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the words and entities behind each opinion.")
    ] = False,
    by: ByOption = None,
    date_column: DateColumnOption = None,
    rating_column: RatingColumnOption = None,
    date_order: DateOrderOption = None,
    model: ModelOption = None,
    linker: LinkerOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "cpu",
) -> None:
    """Find the opinions in a file of reviews, or in one text."""
    from aspectra.cli.display import closing_line, show_opinions, show_summary
    from aspectra.jobs.options import Options
    from aspectra.jobs.plan import analyze_texts, run_file
    from aspectra.result import Result

    if (file is None) == (text is None):
        raise InputError('Give either a file of reviews, - for standard input, or --text "...".')
    to_file = output not in (None, "-")
    if sys.__stdout__ is None and not (to_file or report):
        raise InputError("Standard output is closed. Give -o a file for the results.")
    readable = sys.stdout.isatty() and output != "-"
    target: str | IO[bytes] | None = output if to_file else None if readable else sys.stdout.buffer

    options = Options(
        report=report,
        by=by,
        date_column=date_column,
        rating_column=rating_column,
        date_order=date_order,
        sheet=sheet,
        encoding=encoding,
        text_column=text_column,
        aspect_column=aspect_column,
        heading={c: kind for c, _, kind in (each.rpartition("=") for each in heading or ())},
        limit=limit,
        min_confidence=min_confidence,
        drop_duplicates=drop_duplicates,
        model=model,
        categories=categories,
        explain=explain,
        linker=linker or "offline",
        threads=threads,
        device=device,
        # A bar would be drawn into the lines of JSON on the same screen.
        monitor=ConsoleMonitor(bar=not (output == "-" and sys.stdout.isatty())),
    )
    if file is None:
        if text_column or aspect_column or sheet or encoding:
            raise InputError("Columns, sheets and encodings belong to a file, not to --text.")
        results: list[Result] = []  # shown once the progress bar is gone
        summary = analyze_texts([text or ""], target or results.append, options)
        for result in results:
            show_opinions(result)
    else:
        try:
            summary = run_file(file, target, options)
        except KeyboardInterrupt:
            resumable = to_file or (report and target is None)
            say("Interrupted. Run the same command to carry on." if resumable else "Interrupted.")
            raise typer.Exit(130) from None
        if readable:
            show_summary(summary)
        say(closing_line(summary))
        if written := list(filter(None, [output if to_file else None, report])):
            say(f"Wrote {' and '.join(written)}.")
    if summary.failed and not summary.analysed:
        raise typer.Exit(2)
