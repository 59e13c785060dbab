"""The rows of a CSV file, whatever is wrong with its quotes."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from aspectra.tables.formats.rows import FlaggedRow
from aspectra.tables.table import MAX_RECORD_CHARACTERS

_STRAY_QUOTES = "The row's quotes do not pair up, so the stray ones were kept as text."


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None
    padded: bool = False  # a space follows each separator


class Rows:
    """The rows in some lines. `repaired` counts those whose quoting was broken.

    A stray quote would make a lenient parser swallow the rows that follow it. So a record is
    parsed strictly, and if that fails, only its first line is taken, with its quotes as text.
    """

    def __init__(self, lines: Iterable[str], dialect: Dialect) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
        self._lines = iter(lines)
        self._dialect = dialect
        self._unread: deque[str] = deque()
        self._taken: list[str] = []
        self._width = 0
        self.repaired = 0

    def __iter__(self) -> Iterator[list[str]]:
        reader = self._reader()
        while True:
            self._taken.clear()
            try:
                row = next(reader, None)
                if row is None:
                    return
                if self._swallowed_rows():
                    raise csv.Error
            except csv.Error:
                self._unread.extendleft(reversed(self._taken[1:]))
                row = FlaggedRow(
                    self._split_leniently(self._taken[0].rstrip("\r\n")), _STRAY_QUOTES
                )
                self.repaired += 1
                reader = self._reader()
            self._width = self._width if self._width > 1 else len(row)
            yield row

    def _reader(self) -> Iterator[list[str]]:
        dialect = self._dialect
        return csv.reader(
            self._feed(),
            delimiter=dialect.separator,
            quotechar=dialect.quote,
            escapechar=dialect.escape,
            skipinitialspace=dialect.padded,
            strict=True,
        )

    def _feed(self) -> Iterator[str]:
        size = 0
        while line := self._unread.popleft() if self._unread else next(self._lines, None):
            size = size + len(line) if self._taken else len(line)
            self._taken.append(line)
            if size > MAX_RECORD_CHARACTERS:
                return
            yield line

    def _swallowed_rows(self) -> bool:
        """Two stray quotes can pair up. Then every line between them is a full row by itself."""
        separator = self._dialect.separator
        # Prose has commas of its own, so only those with no space after them count.
        between = re.escape(separator) + ("" if separator == "\t" else "(?! )")
        # Two lines of two columns can do so by chance: "Good.\nIt cost 1,200".
        enough = 2 if separator == "\t" else 3
        return (
            len(self._taken) >= enough
            and self._width >= enough
            and all(len(re.findall(between, line)) == self._width - 1 for line in self._taken)
        )

    def _split_leniently(self, line: str) -> list[str]:
        separator, quote = self._dialect.separator, self._dialect.quote
        pieces = line.split(separator)
        # A quoted cell ends where a quote is followed by the separator, and that by no space.
        closers = deque(
            i
            for i, (piece, following) in enumerate(zip(pieces, [*pieces[1:], ""], strict=True))
            if piece.rstrip(" ").endswith(quote) and not following.startswith(" ")
        )
        cells, i = [], 0
        while i < len(pieces):
            while closers and closers[0] < i + (pieces[i].rstrip(" ") == quote):
                closers.popleft()
            # Tab-separated files seldom quote at all, so there a quote never hides a tab.
            if pieces[i].startswith(quote) and closers and (separator != "\t" or closers[0] == i):
                cell = separator.join(pieces[i : closers[0] + 1]).rstrip(" ")
                cells.append(cell[1:-1].replace(quote * 2, quote))
                i = closers[0] + 1
            else:
                cells.append(pieces[i])
                i += 1
        return cells
