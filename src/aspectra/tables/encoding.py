"""Which encoding a text file is in."""

import codecs
import re
from typing import IO

# Decodes a byte that the file's encoding rejects as Windows does, so that nothing is lost.
STRAY_BYTES = "aspectra-stray-bytes"

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SEARCHED = 1 << 22
_SAMPLE = 1 << 18
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")


def detect_encoding(stream: IO[bytes]) -> str:
    head = stream.read(4096)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 8 >= 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"

    stream.seek(0)
    # A file that is ASCII for longer than this is taken as UTF-8. If it turns out to be
    # Windows-1252, STRAY_BYTES still reads it rightly.
    lines = stream.read(_SEARCHED).splitlines()
    return _encoding_of(b"\n".join(line for line in lines if not line.isascii())[:_SAMPLE])


def _encoding_of(lines: bytes) -> str:
    runs = _NOT_ASCII.findall(lines)
    valid = sum(run.decode("utf-8", "ignore").encode() == run for run in runs)
    if 5 * valid >= len(runs):
        return "utf-8"
    # Western text has an accent, a quote or a "£££" among ASCII letters, which is too little for a
    # detector: it would pick any of a dozen code pages.
    if sum(len(set(run)) for run in runs) < max(2 * len(runs), 16):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(lines).best()
    return best.encoding if best else "cp1252"


def _decode_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    stray = error.object[error.start : error.end]
    if error.encoding.startswith(("utf-16", "utf-32")):
        return "\ufffd", error.end
    return "".join(bytes([b]).decode("cp1252", "ignore") or chr(b) for b in stray), error.end


codecs.register_error(STRAY_BYTES, _decode_stray_bytes)
