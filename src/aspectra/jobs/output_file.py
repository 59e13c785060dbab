"""Where a job's results go. An output file appears only when it is complete."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from aspectra.errors import OutputError
from aspectra.jobs.journal import Journal
from aspectra.results.writers import output_format
from aspectra.system.atomic import Destination, publish
from aspectra.system.paths import StrPath


class OutputFile(Destination):
    """Until the job ends, its journal and its unfinished output lie in the folder `work`."""

    def __init__(self, output: StrPath, source: StrPath | None) -> None:
        super().__init__(output, source)
        self.format = output_format(self.name)
        self.work = self.path.with_name(f"{self.path.name}.aspectra-partial")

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
    def open(self, job: dict[str, str]) -> Iterator[tuple[IO[bytes], Journal | None, Path]]:
        """The stream to write, the journal, and a scratch folder. Leaving normally publishes."""
        if self.is_device():
            with (
                self.reporting(),
                tempfile.TemporaryDirectory() as temporary,
                self.path.open("wb") as stream,
            ):
                yield stream, None, Path(temporary)
            return
        with self.reporting():
            self.work.mkdir(exist_ok=True)
            journal = Journal(self.work / "journal.sqlite", job)
            scratch = self.work / "scratch"
            try:
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                with (scratch / "output").open("wb") as stream:
                    yield stream, journal, scratch
                    stream.flush()
                    os.fsync(stream.fileno())
                publish(scratch / "output", self.path)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
                with suppress(sqlite3.Error):  # on a full disk, what was committed still stands
                    journal.commit()
                journal.close()
            shutil.rmtree(self.work, ignore_errors=True)
