"""`aspectra.analyze_file`: the `analyze` command as one call."""

import io
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import IO

from aspectra.errors import InputError
from aspectra.jobs.options import Options
from aspectra.jobs.plan import run_file
from aspectra.model.schemes import Categories
from aspectra.monitor import Monitor
from aspectra.summary.totals import Summary
from aspectra.system.paths import StrPath


def analyze_file(
    file: StrPath,
    output: StrPath | IO[bytes] | None = None,
    *,
    report: StrPath | None = None,
    by: str | None = None,
    date_column: str | None = None,
    rating_column: str | None = None,
    date_order: str | None = None,
    text_column: str | Sequence[str] = (),
    aspect_column: str | None = None,
    heading: str | Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    limit: int | None = None,
    min_confidence: float = 0.0,
    drop_duplicates: bool = False,
    model: StrPath | None = None,
    categories: Categories = "auto",
    explain: bool = False,
    linker: str = "offline",
    threads: int | None = None,
    device: str = "cpu",
    monitor: Monitor | None = None,
) -> Summary:
    """Analyse a file of reviews, write the results, and return their totals.

    After an interruption, the same call carries on, unless `output` is a stream.

    Args:
        file: The path of a table or a list of reviews, or "-" for standard input.
        output: A path, whose ending picks the format, or a binary stream for JSON Lines.
        report: The path of an HTML report to write as well.
        by: A column whose values the report compares.
        date_column: The report's dates, or "none". By default they are found.
        rating_column: The report's ratings, or "none". By default they are found.
        date_order: "dmy" or "mdy", for a date such as 3/4/25.
        text_column: The column of reviews, or several. By default it is found.
        aspect_column: A column that names the aspects to score, in place of finding them.
        heading: What the texts answer: "pros", "cons", "suggestions" or "none", or a mapping of
            text columns to those. By default each column's name decides.
        sheet: A workbook's sheet, by name or by number from 1.
        encoding: The file's encoding. By default it is detected.
        limit: Take only this many records.
        min_confidence: Leave out opinions that are less sure than this, from 0 to 1.
        drop_duplicates: Leave repeated texts out of the totals.
        model: "fast", a model folder or a Hugging Face id. By default, the bundled model.
        categories: As for `Analyzer.load`. "auto" picks a scheme by the first texts.
        explain: Add the words and entities behind each opinion.
        linker: "offline", or "wikifier" or "spotlight", which send sentences to that service.
        threads: The number of workers. By default, one for each core.
        device: "cpu", "cuda", or one such as "cuda:1".
        monitor: Is given the notes, warnings and progress. By default they are logged.
    """
    if isinstance(output, io.TextIOBase):
        raise InputError("The output stream must be binary, such as sys.stdout.buffer.")
    if not (isinstance(output, str | PathLike | None) or hasattr(output, "write")):
        raise InputError(f"The output is a path or a binary stream, not {output!r}.")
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
        heading=heading,
        limit=limit,
        min_confidence=min_confidence,
        drop_duplicates=drop_duplicates,
        model=model,
        categories=categories,
        explain=explain,
        linker=linker,
        threads=threads,
        device=device,
        monitor=monitor or Monitor(),
    )
    return run_file(file, output, options)
