"""What the sources say, written to disk as it is read, for the database to join."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

# Each table has two text columns, an entity's id first.
TABLES = ("links", "redirects", "meanings", "labels", "descriptions", "aliases")
_LISTED_LINES = 5
_UNSTORABLE = dict.fromkeys([*range(0x20), *range(0xD800, 0xE000)], " ")


@dataclass
class SourceCounts:
    """What became of one source's lines. `unused` ones are well formed, but of no use here."""

    name: str
    kind: str
    lines: int = 0
    unused: int = 0
    malformed: int = 0
    first_malformed: list[int] = field(default_factory=list)
    notice: str | None = None

    def reject(self, line: int) -> None:
        self.malformed += 1
        if len(self.first_malformed) < _LISTED_LINES:
            self.first_malformed.append(line)


class Spool:
    """An entity's aliases rank in the order given: the first entity to claim one is likeliest."""

    def __init__(self, files: dict[str, IO[str]]) -> None:
        self._write: dict[str, Callable[[str], int]] = {n: f.write for n, f in files.items()}

    def add(self, table: str, entity: str, value: str) -> None:
        if not (entity.isprintable() and value.isprintable()):
            entity, value = entity.translate(_UNSTORABLE), value.translate(_UNSTORABLE)
        self._write[table](f"{entity}\t{value}\n")


@contextmanager
def open_spool(folder: Path) -> Iterator[Spool]:
    with ExitStack() as stack:
        yield Spool(
            {
                name: stack.enter_context((folder / name).open("w", encoding="utf-8", newline=""))
                for name in TABLES
            }
        )
