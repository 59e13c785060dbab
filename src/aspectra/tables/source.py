"""An input file as bytes or text that can be read again: gzip, pipes and standard input too."""

import codecs
import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from aspectra.errors import InputError
from aspectra.system.paths import StrPath, check_path
from aspectra.tables.encoding import STRAY_BYTES, detect_encoding


class Source:
    """A regular file. `name` is what messages call it, and its ending hints at the format.

    `scratch` is a folder that lasts as long as the source is open.
    """

    def __init__(self, path: Path, name: str, encoding: str | None, scratch: Path) -> None:
        self.path = path
        self.scratch = scratch
        self.name = name
        self._encoding = encoding
        with path.open("rb") as stream:
            self.gzipped = stream.read(2) == b"\x1f\x8b"
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with gzip.open(self.path) if self.gzipped else self.path.open("rb") as stream:
                yield cast("IO[bytes]", stream)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(
                f"{self.name} is a damaged or incomplete gzip file ({error}). Fetch it again."
            ) from None

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """The decoded text, with its line ends as they are."""
        encoding = self.encoding
        with self.binary() as stream:
            yield io.TextIOWrapper(stream, encoding, STRAY_BYTES, newline="")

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
        return "utf-8-sig" if name == "utf-8" else name


@contextmanager
def open_source(file: StrPath, *, encoding: str | None = None) -> Iterator[Source]:
    """Open a path, or "-" for standard input. A pipe is first copied to a temporary file."""
    check_path(file)
    path = Path(os.path.expanduser(file))
    name = "standard input" if file == "-" else str(path)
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
        yield source
