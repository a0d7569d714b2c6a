"""A map that may grow with the input, while the memory does not."""

import sqlite3
import weakref

from fairseq_qe.errors import InputError


class DiskMap:
    """Bytes by bytes. Past 2 MB, SQLite moves them to a temporary file that has no name."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(
            "PRAGMA journal_mode = OFF; CREATE TABLE map (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID"
        )

    def setdefault(self, key: bytes, value: bytes) -> bytes:
        """The key's value, which is this one if the key is new."""
        try:
            if self._database.execute("INSERT OR IGNORE INTO map VALUES (?, ?)", [key, value]).rowcount:
                return value
            return bytes(self._database.execute("SELECT value FROM map WHERE key = ?", [key]).fetchone()[0])
        except sqlite3.Error as error:
            raise InputError(
                f"a temporary file cannot be written: {error}; set TMPDIR to a folder with room"
            ) from None
