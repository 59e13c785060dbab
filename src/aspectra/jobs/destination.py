"""Where a job's results go. An output file appears only when it is complete."""

import errno
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from aspectra.errors import OutputError
from aspectra.files.source import StrPath
from aspectra.files.writing import output_format
from aspectra.jobs.journal import Journal


class OutputFile:
    """Until the job ends, its journal and its unfinished output lie in the folder `work`."""

    def __init__(self, output: StrPath, source: StrPath | None) -> None:
        self.name = Path(output).expanduser()
        with self.reporting():
            self._path = Path(os.path.realpath(self.name))
            if self._path.is_dir():
                raise OutputError(f"{self.name} is a folder. Name a file, such as opinions.csv.")
            self.format = output_format(self.name)
            self.work = self._path.with_name(f"{self._path.name}.aspectra-partial")
            if not self._path.parent.is_dir():
                raise OutputError(
                    f"Cannot write {self.name}: there is no folder {self.name.parent}. Create it."
                )
            if self._path.exists():
                if source is not None and _is_input(self._path, source):
                    raise OutputError(f"{self.name} is also the input. Choose another output name.")
                # Renaming would get round a read-only file; on Windows, Excel locks an open one.
                if self._path.is_file():
                    self._path.open("ab").close()
            if not self._is_device():
                tempfile.TemporaryFile(dir=self._path.parent).close()

    def check_space(self, characters: int) -> None:
        """Stop if not even the text would fit. Workbooks and Parquet are compressed."""
        needed = characters // 10 if self.format in (".xlsx", ".parquet") else characters
        free = shutil.disk_usage(self._path.parent).free
        if free < needed and not self._is_device():
            raise OutputError(
                f"{self.name} needs at least {needed / 1e6:,.1f} MB, and its disk has "
                f"{free / 1e6:,.1f} MB free. Make space, or write elsewhere."
            )

    @contextmanager
    def open(self, job: dict[str, str]) -> Iterator[tuple[IO[bytes], Journal | None, Path]]:
        """The stream to write, the journal, and a scratch folder. Leaving normally publishes."""
        if self._is_device():
            with (
                self.reporting(),
                tempfile.TemporaryDirectory() as temporary,
                self._path.open("wb") as stream,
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
                if self._path.exists():
                    shutil.copymode(self._path, scratch / "output")
                os.replace(scratch / "output", self._path)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
                with suppress(sqlite3.Error):  # on a full disk, what was committed still stands
                    journal.commit()
                journal.close()
            shutil.rmtree(self.work, ignore_errors=True)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            no_room = isinstance(error, sqlite3.Error) or error.errno in (errno.ENOSPC, errno.EFBIG)
            remedy = (
                "Make space on the disk and run the same command: it carries on."
                if no_room
                else "Close any program that has it open, or choose another place."
            )
            raise OutputError(f"Cannot write {self.name}: {cause}. {remedy}") from None

    def _is_device(self) -> bool:
        """A pipe or a device must be written to, not replaced."""
        return self._path.exists() and not self._path.is_file()


def _is_input(path: Path, source: StrPath) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(0) if source == "-" else os.stat(source))
    except OSError:
        return False
