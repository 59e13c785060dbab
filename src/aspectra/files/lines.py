"""Lines of text, with a bound on the memory that one of them can take."""

from collections.abc import Iterator

from aspectra.errors import InputError
from aspectra.files.source import Source
from aspectra.files.table import MAX_RECORD_CHARACTERS


def read_lines(source: Source) -> Iterator[str]:
    """Each line with its ending. Only LF, CRLF and CR end a line."""
    with source.text() as stream:
        number = 0
        while line := stream.readline(MAX_RECORD_CHARACTERS + 1):
            number += 1
            if len(line) > MAX_RECORD_CHARACTERS:
                raise record_too_long(source.name, f"line {number:,}")
            # Joined files carry byte-order marks in the middle, and DOS ended a file with Ctrl-Z.
            if line != "\x1a":
                yield line.lstrip("\ufeff")


def record_too_long(name: str, place: str) -> InputError:
    return InputError(
        f"{name}, {place}: longer than {MAX_RECORD_CHARACTERS:,} characters, which is the limit "
        "for one record. Check that the file holds reviews, one to a record."
    )
