"""`aspectra.analyze_file`: the `analyze` command as one call."""

import io
from collections.abc import Sequence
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

    `output` is a path, whose ending picks the format, or a binary stream for JSON Lines.
    `report` is the path of an HTML report. The other arguments are the flags of `aspectra
    analyze`. With a path for `output`, the same call resumes an interrupted job.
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
