"""A file that is to be written: checked before the slow work, and never left half done."""

import errno
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from aspectra.errors import OutputError
from aspectra.system.paths import StrPath


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a place to write a file, which becomes `path` if the block ends normally."""
    with replacing_folder(path.parent, [path.name]) as staging:
        yield staging / path.name


@contextmanager
def replacing_folder(folder: Path, names: Sequence[str] | None = None) -> Iterator[Path]:
    """Yields an empty folder, whose files move into `folder` if the block ends normally.

    `names` picks the files and their order, so that a manifest can arrive last. Whatever else
    `folder` holds is left alone.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as staging:
        yield Path(staging)
        for name in sorted(os.listdir(staging)) if names is None else names:
            publish(Path(staging, name), folder / name)


def publish(finished: Path, path: Path) -> None:
    """Rename a finished file to `path`, keeping the permissions of the one that it replaces."""
    with suppress(FileNotFoundError):
        shutil.copymode(path, finished)
    os.replace(finished, path)


class Destination:
    """`name` is as the user gave it, and `path` is where that leads."""

    def __init__(self, output: StrPath, source: StrPath | None) -> None:
        self.name = Path(output).expanduser()
        with self.reporting():
            self.path = Path(os.path.realpath(self.name))
            if self.path.is_dir():
                raise OutputError(f"{self.name} is a folder. Name a file in it.")
            if not self.path.parent.is_dir():
                raise OutputError(
                    f"Cannot write {self.name}: there is no folder {self.name.parent}. Create it."
                )
            if self.path.exists():
                if source is not None and _is_input(self.path, source):
                    raise OutputError(f"{self.name} is also the input. Choose another output name.")
                # Renaming would get round a read-only file; on Windows, Excel locks an open one.
                if self.path.is_file():
                    self.path.open("ab").close()
            if not self.is_device():
                tempfile.TemporaryFile(dir=self.path.parent).close()

    def is_device(self) -> bool:
        """A pipe or a device must be written to, not replaced."""
        return self.path.exists() and not self.path.is_file()

    def write_whole(self, content: bytes) -> None:
        with self.reporting():
            if self.is_device():
                self.path.write_bytes(content)
                return
            with replacing(self.path) as partial:
                partial.write_bytes(content)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            no_room = isinstance(error, sqlite3.Error) or error.errno in (errno.ENOSPC, errno.EFBIG)
            remedy = (
                "Make space on the disk and run the same command again."
                if no_room
                else "Close any program that has it open, or choose another place."
            )
            raise OutputError(f"Cannot write {self.name}: {cause}. {remedy}") from None


def _is_input(path: Path, source: StrPath) -> bool:
    try:
        read = os.fstat(0) if source == "-" else os.stat(os.path.expanduser(source))
        return os.path.samestat(path.stat(), read)
    except OSError:
        return False
