"""`aspectra.discover`: a file of reviews in, and the draft of a codebook out."""

import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.discovery.draft import Discovery, draft_codebook
from aspectra.errors import OutputError
from aspectra.jobs.options import Options
from aspectra.jobs.plan import chosen_columns, chosen_headings
from aspectra.model.folder import load_model
from aspectra.monitor import Monitor
from aspectra.system.atomic import Destination
from aspectra.system.cores import worker_count
from aspectra.system.paths import StrPath, check_path
from aspectra.tables.open import open_table
from aspectra.tables.profile import profile_table
from aspectra.tables.source import open_source
from aspectra.tables.texts import texts_of


def discover(
    file: StrPath,
    output: StrPath | None = None,
    *,
    text_column: str | Sequence[str] = (),
    sheet: str | int | None = None,
    encoding: str | None = None,
    limit: int | None = None,
    model: StrPath | None = None,
    threads: int | None = None,
    device: str = "cpu",
    monitor: Monitor | None = None,
) -> Discovery:
    """Find the categories that a file's reviews speak of, and draft a codebook of them.

    Args:
        file: The path of a table or a list of reviews, or "-" for standard input.
        output: The codebook's path, which ends in .toml. One that is there and differs is kept
            under another name.
        text_column: The column of reviews, or several. By default it is found.
        sheet: A workbook's sheet, by name or by number from 1.
        encoding: The file's encoding. By default it is detected.
        limit: Take only this many records. Of more than 4,000 texts, a sample is read.
        model: "fast", a model folder or a Hugging Face id. By default, the bundled model.
        threads: The number of workers. By default, one for each core.
        device: "cpu", "cuda", or one such as "cuda:1".
        monitor: Is given the notes, warnings and progress. By default they are logged.

    Returns:
        The categories with their counts and quotes, and the codebook.
    """
    monitor = monitor or Monitor()
    options = Options(
        text_column=text_column, sheet=sheet, encoding=encoding, limit=limit, monitor=monitor
    )
    check_path(file)
    target = None if output is None else _destination(output, file)
    pipeline = Pipeline(load_model(model, device=device), None, worker_count(threads))
    found = draft_codebook(pipeline, requests_in(file, options), monitor)
    if target:
        content = found.to_toml().encode()
        _keep_older(target, content, monitor)
        target.write_whole(content)
    return found


def requests_in(file: StrPath, options: Options) -> Iterator[Request]:
    """The texts that a job with these options would analyse."""
    with open_source(file, encoding=options.encoding) as source:
        table = open_table(source, sheet=options.sheet, wanted=options.text_columns)
        found = profile_table(table, options.limit)
        for note in table.notes:
            options.monitor.note(note)
        columns, _ = chosen_columns(found, options)
        headings = chosen_headings(found, columns, options)
        for text in texts_of(table, columns, None, options.limit):
            if text.is_readable:
                yield Request(text.text, None, headings[text.column])


def _destination(output: StrPath, file: StrPath) -> Destination:
    check_path(output)
    if Path(output).suffix.lower() != ".toml":
        raise OutputError(f"A codebook is a TOML file, so {output} must end in .toml.")
    return Destination(output, file)


def _keep_older(target: Destination, content: bytes, monitor: Monitor) -> None:
    """It may hold months of decisions."""
    path = target.path
    with target.reporting():
        if path.is_file() and path.read_bytes() not in (content, b""):
            names = (path.with_suffix(f".{number}.toml") for number in count(1))
            older = next(name for name in names if not os.path.lexists(name))
            older.write_bytes(path.read_bytes())
            monitor.note(f"Kept the earlier {target.name} as {older.name}.")
