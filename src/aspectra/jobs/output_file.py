"""Where a job's results go. An output file appears only when it is complete."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from aspectra.errors import OutputError
from aspectra.jobs.journal import Journal
from aspectra.results.writers import output_format
from aspectra.system.atomic import Destination, publish
from aspectra.system.paths import StrPath


class OutputFile(Destination):
    def __init__(self, output: StrPath, source: StrPath | None) -> None:
        super().__init__(output, source)
        self.format = output_format(self.name)

    def check_space(self, characters: int) -> None:
        """Stop if not even the text would fit. Workbooks and Parquet are compressed."""
        needed = characters // 10 if self.format in (".xlsx", ".parquet") else characters
        free = shutil.disk_usage(self.path.parent).free
        if free < needed and not self.is_device():
            raise OutputError(
                f"{self.name} needs at least {needed / 1e6:,.1f} MB, and its disk has "
                f"{free / 1e6:,.1f} MB free. Make space, or write elsewhere."
            )

    @contextmanager
    def open(self, scratch: Path) -> Iterator[IO[bytes]]:
        """The stream to write. Leaving normally publishes it."""
        with self.reporting():
            if self.is_device():
                with self.path.open("wb") as stream:
                    yield stream
                return
            with (scratch / "output").open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            publish(scratch / "output", self.path)


@contextmanager
def work_folder(
    beside: Destination | None, job: Callable[[], dict[str, str]]
) -> Iterator[tuple[Journal | None, Path]]:
    """A job's journal, and a folder for its unfinished files. `job` gives what identifies it.

    The journal outlasts a failure. Without a file for it to lie beside, there is none.
    """
    if beside is None or beside.is_device():
        with tempfile.TemporaryDirectory(prefix="aspectra-") as temporary:
            yield None, Path(temporary)
        return
    work = beside.path.with_name(f"{beside.path.name}.aspectra-partial")
    with beside.reporting():
        work.mkdir(exist_ok=True)
        journal = Journal(work / "journal.sqlite", job())
        scratch = work / "scratch"
        try:
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            yield journal, scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            with suppress(sqlite3.Error):  # on a full disk, what was committed still stands
                journal.commit()
            journal.close()
        shutil.rmtree(work, ignore_errors=True)
