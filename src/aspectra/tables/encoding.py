"""Which encoding a text file is in."""

import re
from collections.abc import Sequence
from typing import IO

# What offices' programs save. With every encoding that it knows, chardet misreads short files.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 latin-1 cp1250 "
    "cp1251 cp1253 cp1254 cp1255 cp1256 cp874 cp932 euc-jp gb18030 big5hkscs cp949"
).split()
_SEARCHED_BYTES = 1 << 25
_NOT_PLAIN = re.compile(rb"[\x00\x80-\xff]")
# chardet rules an encoding out for one bad byte, so it is shown only the first accent and this
# much on each side of it.
_MARGIN = 2048


def detect_encoding(stream: IO[bytes], among: Sequence[str] = _ENCODINGS) -> str:
    """The first of `among` stands for "none fits", and for ASCII, which may go on as UTF-8."""
    import chardet

    head = stream.read(_SEARCHED_BYTES)
    at = first.start() if (first := _NOT_PLAIN.search(head)) else 0
    found = chardet.detect(
        head[max(0, at - _MARGIN) :],
        max_bytes=2 * _MARGIN,
        include_encodings=among,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
        empty_input_encoding=None,
    )["encoding"]
    return found if found and first else among[0]
