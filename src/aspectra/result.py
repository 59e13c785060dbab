"""A line of a results file: one record's text column, analysed."""

import datetime
import json
import math
import re
from dataclasses import dataclass, replace
from typing import IO, Any

from aspectra.errors import describe_failure
from aspectra.opinions import Analysis

RESULTS_FORMAT = 1
# JSON allows these raw, but a terminal obeys them, or a line reader breaks at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    row: int
    fields: dict[str, Any]
    analysis: Analysis
    error: str | None
    model: str
    scheme: str | None
    column: str | None
    duplicate_of: int | None = None  # only if the user asked for repeats not to be counted

    def to_dict(self) -> dict[str, Any]:
        analysis = self.analysis.to_dict()
        return {
            "row": self.row,
            "fields": plain(self.fields),
            "text": analysis["text"],
            "warnings": analysis["warnings"],
            "error": self.error,
            "source": {
                "format": RESULTS_FORMAT,
                "model": self.model,
                "scheme": self.scheme,
                "column": self.column,
            },
            "opinions": analysis["opinions"],
            "language": analysis["language"],
        } | ({} if self.duplicate_of is None else {"duplicate_of": self.duplicate_of})


def finish(
    text: str, found: Analysis | Exception, min_confidence: float
) -> tuple[Analysis, str | None]:
    """The analysis and the error that a user is given, from what the pipeline made of `text`."""
    if isinstance(found, Exception):
        return Analysis(text), describe_failure(found)
    kept = tuple(opinion for opinion in found.opinions if opinion.confidence >= min_confidence)
    return replace(found, text=text, opinions=kept), None


def plain(value: Any) -> Any:
    """A cell as strict JSON can hold it: dates as ISO 8601, and NaN as null."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def to_json(value: Any, *, indent: int | None = None, compact: bool = False) -> str:
    gaps = (",", ":") if compact else None
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent, separators=gaps)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


class JsonWriter:
    """JSON Lines, or with `array` the same lines as one JSON document."""

    def __init__(self, stream: IO[bytes], *, array: bool = False) -> None:
        self._stream = stream
        self._array = array
        self._started = False

    def write(self, result: Result) -> None:
        line = to_json(result.to_dict())
        if self._array:
            self._stream.write(f"{',' if self._started else '['}\n{line}".encode())
        else:
            self._stream.write(f"{line}\n".encode())
            self._stream.flush()
        self._started = True

    def finish(self) -> None:
        if self._array:
            self._stream.write(b"\n]\n" if self._started else b"[]\n")

    def abandon(self) -> None:
        pass
