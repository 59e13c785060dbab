"""CSV, TSV and plain text: which separator and quoting a file has, and its rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from aspectra.tables.columns.vocabulary import fold, is_known_name
from aspectra.tables.formats.rows import RepairedRow, table_from_rows
from aspectra.tables.lines import first_lines, read_lines
from aspectra.tables.source import Source
from aspectra.tables.table import MAX_RECORD_CHARACTERS, Record, Table

_SEPARATORS = ("\t", ",", ";", "|")
_TABLE_SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
# The header that R's write.table gives by default.
_QUOTED_WORDS = re.compile(r'"[\w.]+"(?: "[\w.]+")+[\r\n]')
_SAMPLE_CHARACTERS = 1 << 18
_SAMPLE_ROWS = 500
# A "separator" that no text has, for files of one column.
_NONE = "\U0010fffe"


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
                row = RepairedRow(self._split_leniently(self._taken[0].rstrip("\r\n")))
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


def delimited_table(source: Source, wanted: Sequence[str]) -> Table:
    lines = first_lines(source, _SAMPLE_CHARACTERS)
    hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
    if hint and hint[1] not in '"\r':
        dialect: Dialect | None = Dialect(hint[1])
    else:
        hint, dialect = None, _sniff(lines, source.suffix, wanted)
    first = next((line.strip().strip('"') for line in lines if line.strip()), "")
    named = is_known_name(first) or fold(first) in map(fold, wanted)
    if dialect is None and source.suffix not in _TABLE_SUFFIXES and not named:
        return _plain_text(source)
    chosen = dialect or Dialect(_NONE)

    def rows() -> Iterator[list[str]]:
        return iter(Rows(islice(read_lines(source), bool(hint), None), chosen))

    return table_from_rows(source.name, rows, wanted=wanted, separator=chosen.separator)


def _plain_text(source: Source) -> Table:
    def read() -> Iterator[Record]:
        return (Record({"text": line.rstrip("\r\n")}) for line in read_lines(source))

    return Table(source.name, read, ["text"], notes=["Read as plain text, one review a line."])


def _sniff(lines: Sequence[str], suffix: str, wanted: Sequence[str]) -> Dialect | None:
    """The dialect that makes the most regular table, or None for a single column."""
    text = "".join(lines)
    if _QUOTED_WORDS.match(text):
        return Dialect(" ", escape="\\")
    best: tuple[float, Dialect | None] = (0.0, None)
    for separator in filter(text.__contains__, _SEPARATORS):
        dialects = [Dialect(separator)]
        if '\\"' in text or f"\\{separator}" in text:
            dialects.append(Dialect(separator, escape="\\"))
        if text.count(f"{separator}'") + text.count(f"'{separator}") >= len(lines) / 2:
            dialects += [Dialect(separator, "'"), Dialect(separator, "'", "\\")]
        first = next(line for line in lines if separator in line)
        if separator != "\t" and first.count(separator) == first.count(f"{separator} "):
            dialects.insert(0, Dialect(separator, padded=True))
        for dialect in dialects:
            score = _regularity(lines, dialect, suffix, wanted)
            if score > best[0]:
                best = (score, dialect)
    return best[1]


def _regularity(
    lines: Sequence[str], dialect: Dialect, suffix: str, wanted: Sequence[str]
) -> float:
    parser = Rows(lines, dialect)
    rows = [row for row in islice(parser, _SAMPLE_ROWS) if any(map(str.strip, row))]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    names = set(map(fold, wanted))

    def known(at: int) -> int:
        """How many column names a row has, unless it is prose such as "Food, service, price"."""
        row, below = rows[at], rows[at:]
        count = sum(is_known_name(cell) or fold(cell) in names for cell in row)
        if len(row) < 2 or 2 * sum(len(each) >= len(row) for each in below) <= len(below):
            return 0
        if dialect.padded or any(cell.startswith(" ") for cell in row):
            tidy = all(len(cell.split()) <= 3 and not cell.endswith((".", "!")) for cell in row)
            distinct = len(set(map(fold, row))) == len(row)
            return count * (
                at == 0 and tidy and distinct and count + (suffix in _TABLE_SUFFIXES) > 1
            )
        # Rows above a header are titles, so they are fewer than the rows below it.
        return count * (count > 1 or at < len(below))

    at = max(range(min(len(rows), 30)), key=known)
    header, named = rows[at], known(at)
    # A title stands above a header. A lone column name above anything else heads one column.
    if len(rows[0]) == 1 and is_known_name(rows[0][0]) and not named:
        return 0.0
    width = len(header) if named else widths.most_common(1)[0][0]
    share = widths[width] / len(rows)
    if not named:
        later = [cell for row in rows for cell in row[1:]]
        spaced = dialect.padded or 2 * sum(cell.startswith(" ") for cell in later) > len(later)
        quoted = suffix in _TABLE_SUFFIXES and share == 1 and '"' in "".join(lines[:5])
        # A real table has an id, a date, a score or some other column that is never prose.
        columns = zip(*(row for row in rows if len(row) == width), strict=True)
        terse = any(all(len(cell.split()) <= 3 for cell in column) for column in columns)
        unspaced = not spaced and (
            terse or dialect.separator == "\t" or (share > 0.95 and len(rows) > 5)
        )
        if share < 0.6 or not (quoted or unspaced):
            return 0.0  # the commas of prose
    wrapped = sum(len(c) > 1 and c[0] == c[-1] and c[0] in "'\"" for row in rows for c in row)
    return (
        2 * bool(named)
        + 0.2 * min(named, 3)
        + share
        + 0.01 * min(width, 10)
        + 0.05 * (_TABLE_SUFFIXES.get(suffix) == dialect.separator)
        - 0.5 * (parser.repaired + wrapped / width) / len(rows)
    )
