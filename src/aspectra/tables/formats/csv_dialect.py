"""Which separator and quoting a CSV file has."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from aspectra.tables.columns.vocabulary import fold, is_known_name
from aspectra.tables.formats.csv_rows import Dialect, Rows

TABLE_SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_SEPARATORS = ("\t", ",", ";", "|")
# The header that R's write.table gives by default.
_QUOTED_WORDS = re.compile(r'"[\w.]+"(?: "[\w.]+")+[\r\n]')
_SAMPLE_ROWS = 500


def sniff(lines: Sequence[str], suffix: str, wanted: Sequence[str]) -> Dialect | None:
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
                at == 0 and tidy and distinct and count + (suffix in TABLE_SUFFIXES) > 1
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
        quoted = suffix in TABLE_SUFFIXES and share == 1 and '"' in "".join(lines[:5])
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
        + 0.05 * (TABLE_SUFFIXES.get(suffix) == dialect.separator)
        - 0.5 * (parser.repaired + wrapped / width) / len(rows)
    )


def mended_header(lines: Sequence[str], wanted: Sequence[str]) -> str | None:
    """The first line with the rows' separator, if it is a header that was typed with another."""
    used = [separator for separator in _SEPARATORS if lines and separator in lines[0]]
    if len(used) != 1:
        return None

    def is_named(row: Sequence[str]) -> bool:
        return any(is_known_name(cell) or fold(cell) in map(fold, wanted) for cell in row)

    def rows_of(separator: str) -> list[list[str]]:
        return list(filter(None, islice(Rows(lines[1:], Dialect(separator)), _SAMPLE_ROWS)))

    def share(separator: str) -> float:
        rows = rows_of(separator)
        return sum(len(row) == len(names) for row in rows) / max(len(rows), 1)

    names = lines[0].split(used[0])
    if not is_named(names) or (own := share(used[0])) > 0.9:
        return None
    other = max(_SEPARATORS, key=share)
    # A title may have a comma too, and then the next row is the header.
    if share(other) < max(own, 0.9) or is_named(rows_of(other)[0]):
        return None
    return other.join(name.lstrip(" ") for name in names)
