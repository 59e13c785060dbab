"""An input file as bytes or text that can be read again: archives, pipes and standard input too."""

import codecs
import gzip
import io
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from aspectra.errors import InputError
from aspectra.system.paths import StrPath, check_path
from aspectra.tables.archives import ZIP, table_in_zip
from aspectra.tables.encoding import detect_encoding


class Source:
    """A regular file. `name` is what messages call it, and its ending hints at the format.

    `scratch` is a folder that lasts as long as the source is open.
    """

    def __init__(self, path: Path, name: str, encoding: str | None, scratch: Path) -> None:
        self.path = path
        self.scratch = scratch
        self.name = name
        self._encoding = encoding
        self._open_files: set[IO[bytes]] = set()
        self._stamp = _stamp(path)
        with path.open("rb") as stream:
            start = stream.read(4)
        self._gzipped = start.startswith(b"\x1f\x8b")
        self._member = table_in_zip(path, name) if start == ZIP else None
        self.suffix = Path((self._member or name).lower().removesuffix(".gz")).suffix

    @contextmanager
    def open(self, path: Path) -> Iterator[IO[bytes]]:
        """Open the file, or one in `scratch`, for no longer than the source is open.

        A reader that is left half way would hold it, and Windows cannot delete an open file.
        """
        with path.open("rb") as stream:
            self._open_files.add(stream)
            try:
                yield stream
            finally:
                self._open_files.discard(stream)

    def close(self) -> None:
        for stream in list(self._open_files):
            stream.close()

    def check_unchanged(self) -> None:
        if _stamp(self.path) != self._stamp:
            raise InputError(
                f"{self.name} changed while it was being read, so the job was stopped. Run the "
                "command again when nothing else is writing to it."
            ) from None

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with self.open(self.path) as raw:
                if self._member:
                    with zipfile.ZipFile(raw) as archive, archive.open(self._member) as stream:
                        yield stream
                else:
                    yield cast("IO[bytes]", gzip.GzipFile(fileobj=raw)) if self._gzipped else raw
        except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error) as error:
            kind = "zip" if self._member else "gzip"
            raise InputError(
                f"{self.name} is a damaged or incomplete {kind} file ({error}). Fetch it again."
            ) from None
        except NotImplementedError as error:
            raise InputError(f"Cannot unpack {self.name} ({error}). Unpack it first.") from None

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """The decoded text, with its line ends as they are. A byte that does not fit is U+FFFD."""
        encoding = self.encoding
        with self.binary() as stream:
            try:
                yield io.TextIOWrapper(stream, encoding, "replace", newline="")
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} cannot be read as {encoding} ({error}). Leave out --encoding, "
                    "or give another."
                ) from None

    def head(self, size: int) -> bytes:
        with self.binary() as stream:
            return stream.read(size)

    def text_head(self, size: int) -> str:
        with self.text() as stream:
            return stream.read(size)

    @cached_property
    def encoding(self) -> str:
        if self._encoding is None:
            with self.binary() as stream:
                return detect_encoding(stream)
        try:
            "".encode(self._encoding)
            name = codecs.lookup(self._encoding).name
        except LookupError:
            raise InputError(
                f"'{self._encoding}' is not an encoding. Try utf-8, cp1252, utf-16 or mac-roman."
            ) from None
        if name in ("utf-16", "utf-32"):  # without a mark, Python needs the order of the bytes
            with self.binary() as stream:
                return detect_encoding(stream, [name, f"{name}-le", f"{name}-be"])
        return "utf-8-sig" if name == "utf-8" else name


@contextmanager
def open_source(file: StrPath, *, encoding: str | None = None) -> Iterator[Source]:
    """Open a path, or "-" for standard input. A pipe is first copied to a temporary file."""
    check_path(file)
    path = Path(os.path.expanduser(file))
    name = "standard input" if file == "-" else str(path)
    if file == "-" and sys.stdin is None:
        raise InputError("Standard input is closed. Name a file.")
    with tempfile.TemporaryDirectory(prefix="aspectra-") as scratch:
        try:
            if file == "-" or not path.is_file():
                copy = Path(scratch, "input")
                with copy.open("wb") as target:
                    if file == "-":
                        shutil.copyfileobj(sys.stdin.buffer, target)
                    else:
                        with path.open("rb") as pipe:
                            shutil.copyfileobj(pipe, target)
                path = copy
            source = Source(path, name, encoding, Path(scratch))
        except FileNotFoundError:
            raise InputError(f"There is no file {name}. Check the path.") from None
        except IsADirectoryError:
            raise InputError(f"{name} is a folder. Name one file in it.") from None
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None
        with closing(source):
            try:
                yield source
            except (InputError, FileNotFoundError):
                source.check_unchanged()  # which would be the true cause
                raise


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
