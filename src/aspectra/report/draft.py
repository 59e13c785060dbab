"""What a report needs besides the counts: the texts and the user's fields, kept on the disk."""

import json
import marshal
import tempfile
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aspectra.report.marks import Marked, mark, with_own_text
from aspectra.result import Result, plain
from aspectra.summary.ledger import Ints, Numbering
from aspectra.summary.totals import Summary

_BATCH = 500
_LONGEST_EXPRESSION = 40
# These carry an opinion in their sentence, and say nothing in a list.
_BARE = frozenset("no not never nothing cannot can't doesn't don't didn't".split())


class Kept(NamedTuple):
    """A text and its opinions. One that is not `whole` is only the sentences that are quoted."""

    row: int
    text: str
    whole: bool
    opinions: list[Marked]


class _Spool:
    """Bytes in a nameless temporary file, to be read back by their numbers once all are in."""

    def __init__(self, folder: Path | None) -> None:
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._ends = array("q", [0])
        self.size = 0

    def append(self, entry: bytes) -> None:
        self._ends.append(self._ends[-1] + self.file.write(entry))
        self.size += 1

    def __getitem__(self, number: int) -> bytes:
        self.file.seek(self._ends[number])
        return self.file.read(self._ends[number + 1] - self._ends[number])


class Draft:
    """Give each result to `keep` after `summary` has counted it, and close the draft at the end.

    Texts and opinions have the numbers that they have in the summary's ledger.
    """

    def __init__(self, summary: Summary, scratch: Path | None = None) -> None:
        self.summary = summary
        self.text_bytes = 0
        self._expression_texts = Numbering()
        self._expressions = array("q")
        self._texts, self._fields = _Spool(scratch), _Spool(scratch)
        self._batch: list[tuple[bool, Any]] = []
        self._reviews = 0

    def keep(self, result: Result) -> None:
        ledger, analysis = self.summary.ledger, result.analysis
        self._batch.append((ledger.reviews > self._reviews, plain(result.fields)))
        self._reviews = ledger.reviews
        if len(self._batch) == _BATCH:
            self._flush()
        if ledger.size == self._texts.size:
            return
        text, opinions = with_own_text(analysis.text, analysis.opinions)
        kept = (result.row, str(text), text is analysis.text, [*map(mark, opinions)])
        self._texts.append(marshal.dumps(kept))
        self.text_bytes += len(text.encode(errors="replace"))
        numbers = self._expression_texts
        self._expressions.extend(
            [numbers[o.expression.text if o.expression else None] for o in opinions]
        )

    def text(self, number: int) -> Kept:
        row, text, whole, opinions = marshal.loads(self._texts[number])
        return Kept(row, text, whole, [Marked(*each) for each in opinions])

    def expressions(self) -> tuple[list[str], Ints]:
        """The expressions that can be listed, in lower case, and each opinion's, or -1."""
        listed, table = Numbering(), []
        for text in self._expression_texts.names():
            words = " ".join(text.lower().split())
            telling = len(words) <= _LONGEST_EXPRESSION and words not in _BARE
            table.append(listed[words if telling else None])
        return listed.names(), np.array([*table, -1])[np.array(self._expressions, np.int64)]

    def fields(self, *, of_reviews: bool = False) -> Iterator[dict[str, Any]]:
        """Those of every result, or once for each review that is counted."""
        self._flush()
        for number in range(self._fields.size):
            batch = json.loads(self._fields[number])
            yield from (each for first, each in batch if first or not of_reviews)

    def close(self) -> None:
        self._texts.file.close()
        self._fields.file.close()

    def _flush(self) -> None:
        if self._batch:
            self._fields.append(json.dumps(self._batch).encode())
            self._batch = []
