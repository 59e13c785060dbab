"""Lines of text, with a bound on the memory that one of them can take."""

import re
from collections.abc import Iterator

from aspectra.errors import InputError
from aspectra.tables.source import Source
from aspectra.tables.table import MAX_RECORD_CHARACTERS

_FENCE = re.compile(r"```[a-z]*\s*")


def read_lines(source: Source) -> Iterator[str]:
    """Each line with its ending. Only LF, CRLF and CR end a line."""
    with source.text() as stream:
        number, fenced, line = 0, False, ""
        while following := stream.readline(MAX_RECORD_CHARACTERS + 1):
            # CR CR LF is one line end, which was converted for Windows twice.
            if following == "\r\n" and line.endswith("\r"):
                line = following
                continue
            number, line = number + 1, following
            if len(line) > MAX_RECORD_CHARACTERS:
                raise record_too_long(source.name, f"line {number:,}")
            # Joined files carry byte-order marks in the middle, and DOS ended a file with Ctrl-Z.
            line = line.lstrip("\ufeff")
            # Data copied from a chat or a wiki comes inside a Markdown code fence.
            fence = (fenced or number == 1) and _FENCE.fullmatch(line)
            fenced |= bool(fence)
            if line not in ("", "\x1a") and not fence:
                yield line


def first_lines(source: Source, characters: int) -> list[str]:
    """Whole lines from the start of a file, until there are about this many characters."""
    lines = []
    for line in read_lines(source):
        lines.append(line)
        characters -= len(line)
        if characters <= 0:
            break
    return lines


def record_too_long(name: str, place: str) -> InputError:
    return InputError(
        f"{name}, {place}: longer than {MAX_RECORD_CHARACTERS:,} characters, which is the limit "
        "for one record. Save the reviews as CSV or JSON Lines, one to a record."
    )
