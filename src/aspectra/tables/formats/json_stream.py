"""Walk a JSON document without holding it in memory: only one record is decoded at a time."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from aspectra.errors import InputError
from aspectra.tables.lines import record_too_long
from aspectra.tables.table import MAX_NESTING, MAX_RECORD_CHARACTERS

_CHUNK = 1 << 16
# White space, and what people leave round JSON: comment lines and a Markdown code fence.
FILLER = re.compile(r"(?:[\s\ufeff]++|(?://|#)[^\r\n]*+[\r\n]|```[a-z]*+)*+")
# Not strict: exports leave raw line breaks and tabs inside strings.
DECODER = json.JSONDecoder(strict=False)
TOO_DEEP = f"JSON nested more than {MAX_NESTING} levels deep, which is the limit"


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return False
        level = [
            x for each in containers for x in (each.values() if isinstance(each, dict) else each)
        ]
    return True


class JsonStream:
    """A cursor. Each time `object_keys` or `elements` yields, the caller consumes one value."""

    def __init__(self, stream: IO[str], name: str) -> None:
        self._stream = stream
        self._name = name
        self._buffer = ""
        self._at = 0
        self._lines_before = 0
        self._characters_before = 0

    @property
    def position(self) -> int:
        return self._characters_before + self._at

    def peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        while True:
            space = FILLER.match(self._buffer, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._buffer) or not self._fill(_CHUNK):
                return self._buffer[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            pending = len(self._buffer) - self._at
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
            except RecursionError:
                raise self.error(TOO_DEEP) from None
            except json.JSONDecodeError as error:
                # Only an error at the buffer's edge can be for want of more text.
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if cut and pending > MAX_RECORD_CHARACTERS:
                    raise record_too_long(self._name, f"line {self._line(self._at):,}") from None
                if not (cut and self._fill(max(_CHUNK, pending))):
                    raise self.error(f"not valid JSON ({error.msg})", error.pos) from None
            except ValueError:
                raise self.error("a number with thousands of digits") from None
            else:
                # A number near the edge may go on in the next chunk.
                if end < len(self._buffer) - 2 or not self._fill(_CHUNK):
                    if is_too_deep(value):
                        raise self.error(TOO_DEEP)
                    self._at = end
                    return value

    def elements(self) -> Iterator[None]:
        return self._members("]")

    def object_keys(self) -> Iterator[str]:
        for _ in self._members("}"):
            key = self.value() if self.peek() == '"' else None
            if key is None or not self.take(":"):
                raise self.error("not valid JSON (expecting a key in double quotes and a colon)")
            yield key

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def error(self, cause: str, at: int | None = None) -> InputError:
        line = self._line(self._at if at is None else at)
        return InputError(f"{self._name}, line {line:,}: {cause}. Mend or export the file again.")

    def _members(self, closer: str) -> Iterator[None]:
        self.peek()
        self._at += 1
        while not self.take(closer):
            yield
            if not self.take(",") and self.peek() != closer:
                raise self.error(f"not valid JSON (expecting ',' or '{closer}')")

    def _line(self, at: int) -> int:
        return self._lines_before + self._buffer.count("\n", 0, at) + 1

    def _fill(self, size: int) -> bool:
        more = self._stream.read(size)
        if more:
            self._lines_before += self._buffer.count("\n", 0, self._at)
            self._characters_before += self._at
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)
