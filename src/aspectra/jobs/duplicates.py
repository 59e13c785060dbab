"""Notice repeated texts. The index is a temporary file, so memory stays flat."""

import hashlib
import sqlite3


class Duplicates:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE seen (digest PRIMARY KEY, row) WITHOUT ROWID")

    def first_row(self, row: int, *key: object) -> int:
        """The first row that had this key: `row` itself when the key is new."""
        digest = hashlib.blake2b(ascii(key).encode(), digest_size=16).digest()
        self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (digest, row))
        found = self._database.execute("SELECT row FROM seen WHERE digest = ?", (digest,))
        return int(found.fetchone()[0])

    def close(self) -> None:
        self._database.close()
