"""A user's own graph: two names a line, or a taxonomy with a path on each line."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from aspectra.graph.build.spool import SourceCounts, Spool
from aspectra.tables.columns.vocabulary import fold
from aspectra.tables.formats.csv_rows import Dialect, Rows

PATH_SEPARATOR = " > "
_NUMBERING = re.compile(r"\A\d+ - ")
_ENDS = (
    ("source", "target"),
    ("child", "parent"),
    ("name", "parent"),
    ("entity", "parent"),
    ("id", "parent"),
    ("id", "parent_id"),
    ("from", "to"),
    ("subject", "object"),
    ("head", "tail"),
)


def read_taxonomy(lines: Iterable[str], spool: Spool, counts: SourceCounts) -> None:
    """Lines such as "Home > Kitchen > Kettles". An id is a whole path, since names recur."""
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        names = [name.strip() for name in _NUMBERING.sub("", line).strip('"\r\n').split(">")]
        if not all(names):
            counts.reject(number)
            continue
        ids = [PATH_SEPARATOR.join(names[: depth + 1]) for depth in range(len(names))]
        for entity, name in zip(ids, names, strict=True):
            spool.add("labels", entity, name)
        for parent, child in pairwise(ids):
            spool.add("links", child, parent)


def names_ends(header: Sequence[str]) -> tuple[str, str] | None:
    """The two columns of a header that hold an edge's ends."""
    return next((pair for pair in _ENDS if set(pair) <= set(header)), None)


def read_edge_list(
    lines: Iterable[str], spool: Spool, counts: SourceCounts, head: Sequence[str]
) -> None:
    """The first two columns, unless a header names them.

    With a header, the columns label, aliases and description are about the first end, and a row
    with no second end is a root.
    """
    uses = {each: sum(each in line for line in head) for each in "\t;,|"}
    commonest = max(uses, key=uses.__getitem__)
    separator = commonest if 2 * uses[commonest] >= len(head) else " "
    # A comment becomes an empty row, which keeps the numbering.
    rows = Rows(
        ("\n" if line.startswith(("# ", "#\t", "% ")) else line for line in lines),
        Dialect(separator, padded=True),
    )
    ends, columns, started = (0, 1), dict[str, int](), False
    for number, row in enumerate(rows, 1):
        cells = [cell.strip() for cell in row]
        if not any(cells):
            continue
        if not started:
            started, names = True, [fold(cell) for cell in cells]
            if pair := names_ends(names):
                columns = {name: position for position, name in enumerate(names)}
                ends = (columns[pair[0]], columns[pair[1]])
                continue
        cells += [""] * max(len(columns), 2)
        source, target = cells[ends[0]], cells[ends[1]]
        if not source or not (target or columns):
            counts.reject(number)
            continue
        spool.add("links", source, target or source)
        about = {name: cells[position] for name, position in columns.items()}
        if label := about.get("label") or about.get("name"):
            spool.add("labels", source, label)
        if about.get("description"):
            spool.add("descriptions", source, about["description"])
        for alias in filter(str.strip, re.split("[|;]", about.get("aliases", ""))):
            spool.add("aliases", source, alias)
