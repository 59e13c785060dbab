"""The analyses that a job has finished, so that the same command can carry on after a crash.

SQLite supplies what that takes on every system: atomic commits, recovery from a torn write, and a
lock that dies with its process.
"""

import json
import sqlite3
import time
from pathlib import Path

from aspectra.errors import OutputError
from aspectra.opinions import Analysis, Opinion

_FORMAT = "2"
# A commit waits for the disk.
_COMMIT_SECONDS = 1.0


class Journal:
    """`restarted` names what differs from the job that an earlier journal here belonged to.

    A text that failed is not kept, so it is tried again.
    """

    def __init__(self, path: Path, job: dict[str, str]) -> None:
        self.restarted: list[str] = []
        job = job | {"format of the saved work": _FORMAT}
        try:
            self._open(path, job)
        except sqlite3.DatabaseError as error:
            self._database.close()
            code = getattr(error, "sqlite_errorcode", None)
            if code == sqlite3.SQLITE_BUSY:
                raise OutputError(
                    f"Another job is writing this output, in {path.parent}. Let it end first."
                ) from None
            if isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR:
                raise  # the disk is full, or fails
            path.unlink()
            self._open(path, job)
            self.restarted = ["saved work (it is damaged)"]
        self.done: int = self._database.execute("SELECT count(*) FROM outcomes").fetchone()[0]
        self._committed_at = time.monotonic()

    def find(self, position: int, text: str) -> Analysis | None:
        query = "SELECT outcome FROM outcomes WHERE rowid = ?"
        saved = self._database.execute(query, (position,)).fetchone() if self.done else None
        try:
            opinions, warnings, language = json.loads(saved[0] if saved else "")
        except ValueError:  # it is not there, or SQLite's check could not see that it is damaged
            return None
        return Analysis(text, tuple(map(Opinion.from_dict, opinions)), tuple(warnings), language)

    def add(self, position: int, analysis: Analysis) -> None:
        opinions = [opinion.to_dict() for opinion in analysis.opinions]
        line = json.dumps([opinions, analysis.warnings, analysis.language])
        self._database.execute(
            "INSERT OR REPLACE INTO outcomes (rowid, outcome) VALUES (?, ?)", (position, line)
        )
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
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("a page is damaged")
        earlier = dict(database.execute("SELECT part, value FROM job"))
        if earlier != job:
            self.restarted = [part for part in job if earlier and earlier.get(part) != job[part]]
            database.execute("DELETE FROM outcomes")
            database.execute("DELETE FROM job")
            database.executemany("INSERT INTO job VALUES (?, ?)", job.items())
        database.commit()
