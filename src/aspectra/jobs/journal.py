"""The analyses that a job has finished, so that the same command can carry on after a crash.

SQLite supplies what that takes on every system: atomic commits, recovery from a torn write, and a
lock that dies with its process.
"""

import json
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aspectra.errors import OutputError
from aspectra.opinions import Opinion

_FORMAT = "2"
_COMMIT_SECONDS = 0.25


class Entry(NamedTuple):
    """What the model made of one text. The text itself is not kept."""

    opinions: tuple[Opinion, ...]
    warnings: tuple[str, ...]
    language: str | None
    error: str | None


class Journal:
    """`restarted` names what differs from the job that an earlier journal here belonged to."""

    def __init__(self, path: Path, job: dict[str, str]) -> None:
        self.restarted: list[str] = []
        job = job | {"format of the saved work": _FORMAT}
        try:
            self._open(path, job)
        except sqlite3.DatabaseError as error:
            self._database.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise OutputError(
                    f"Another job is writing this output, in {path.parent}. Let it end first."
                ) from None
            if isinstance(error, sqlite3.OperationalError):
                raise
            path.unlink()
            self._open(path, job)
            self.restarted = ["saved work (it is damaged)"]
        self.done: int = self._database.execute("SELECT count(*) FROM outcomes").fetchone()[0]
        self._committed_at = time.monotonic()

    def replay(self) -> Iterator[Entry]:
        for (line,) in self._database.execute("SELECT outcome FROM outcomes ORDER BY rowid"):
            opinions, warnings, language, error = json.loads(line)
            yield Entry(tuple(map(Opinion.from_dict, opinions)), tuple(warnings), language, error)

    def add(self, entry: Entry) -> None:
        line = json.dumps([[opinion.to_dict() for opinion in entry.opinions], *entry[1:]])
        self._database.execute("INSERT INTO outcomes VALUES (?)", (line,))
        if time.monotonic() - self._committed_at > _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        self._database.commit()
        self._committed_at = time.monotonic()

    def close(self) -> None:
        self._database.close()

    def _open(self, path: Path, job: dict[str, str]) -> None:
        self._database = database = sqlite3.connect(path, timeout=0)
        database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS job (part, value);"
            "CREATE TABLE IF NOT EXISTS outcomes (outcome);"
        )
        earlier = dict(database.execute("SELECT part, value FROM job"))
        if earlier != job:
            self.restarted = [part for part in job if earlier and earlier.get(part) != job[part]]
            database.execute("DELETE FROM outcomes")
            database.execute("DELETE FROM job")
            database.executemany("INSERT INTO job VALUES (?, ?)", job.items())
        database.commit()
