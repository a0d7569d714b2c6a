"""The file in which a long run keeps its finished work, so that the same command can go on after a kill."""

import hashlib
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from threading import Lock
from typing import Any, TypeVar

from fairseq_qe.errors import InputError

T = TypeVar("T")

SUFFIX = ".progress"
# SQLite keeps this number in the file's header, which tells the file from any other of that name.
_APPLICATION_ID = 0x66715145
_SECONDS_BETWEEN_SAVES = 2.0


class Progress[T]:
    """The results of a run's chunks, in order, and those of the steps within the chunk that is under way.

    A result is plain JSON data. It is kept under a hash of its input and of the run's settings, so it is used
    again only where it would come out the same.
    """

    def __init__(self, database: sqlite3.Connection, settings: object) -> None:
        self._database, self._settings = database, _hash(settings)
        self._chunks = 0
        self._unsaved_steps: list[tuple[bytes, str]] = []
        self._saved_at = time.monotonic()
        self._lock = Lock()  # Steps may run on several threads.

    def has_chunk(self, number: int, chunk_input: object) -> bool:
        """Whether an earlier run has kept the result of this chunk."""
        query, key = (
            "SELECT 1 FROM chunks WHERE number = ? AND key = ?",
            _hash([self._settings.hex(), chunk_input]),
        )
        return bool(self._database.execute(query, [number, key]).fetchone())

    def add_chunk(self, chunk_input: object, compute: Callable[[], T]) -> None:
        """Compute and keep the next chunk's result, unless an earlier run has done so."""
        if not self.has_chunk(self._chunks, chunk_input):
            key = _hash([self._settings.hex(), chunk_input])
            text = json.dumps(compute(), ensure_ascii=False)
            result = zlib.compress(text.encode(errors="surrogatepass"), 1)
            with self._database:
                self._database.execute("REPLACE INTO chunks VALUES (?, ?, ?)", [self._chunks, key, result])
                self._database.execute("DELETE FROM steps")
            self._unsaved_steps.clear()
        self._chunks += 1

    def find_step(self, step_input: object) -> object:
        """The result that an earlier run kept for this step, or ``None``."""
        with self._lock:
            query = "SELECT result FROM steps WHERE key = ?"
            row = self._database.execute(query, [_hash([self._settings.hex(), step_input])]).fetchone()
        return json.loads(row[0]) if row else None

    def add_step(self, step_input: object, result: object) -> None:
        """Keep a part of a chunk's work, since a whole chunk can take a large model many minutes."""
        with self._lock:
            self._unsaved_steps.append((_hash([self._settings.hex(), step_input]), json.dumps(result)))
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self.save_steps()

    def save_steps(self) -> None:
        with self._lock, self._database:
            self._database.executemany("REPLACE INTO steps VALUES (?, ?)", self._unsaved_steps)
            self._unsaved_steps.clear()
            self._saved_at = time.monotonic()

    def has_work(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM chunks UNION ALL SELECT 1 FROM steps").fetchone())

    def __iter__(self) -> Iterator[T]:
        """The results of this run's chunks, in order."""
        query = "SELECT result FROM chunks WHERE number < ? ORDER BY number"
        for (result,) in self._database.execute(query, [self._chunks]):
            yield json.loads(zlib.decompress(result))


@contextmanager
def open_progress(path: str, settings: object) -> Iterator[Progress[Any]]:
    """Open or create the file. It is removed at the end, unless the run fails with some work done."""
    try:
        # It holds the user's text, so nobody else may read it.
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        with closing(sqlite3.connect(path, timeout=0, check_same_thread=False)) as database:
            _claim(database, path)
            progress: Progress[Any] = Progress(database, settings)
            is_worth_keeping = False
            try:
                yield progress
            except BaseException:
                with suppress(sqlite3.Error):  # The disk may be full, which is already being reported.
                    progress.save_steps()
                is_worth_keeping = progress.has_work()
                raise
            finally:
                if not is_worth_keeping:
                    os.remove(path)
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise InputError(f"{path}: another run is writing the same output") from None
        raise InputError(f"{path}: cannot keep the run's progress: {error}") from None


def _claim(database: sqlite3.Connection, path: str) -> None:
    """Lock the file for this run, and give a new one its tables."""
    is_new = os.path.getsize(path) == 0
    if not is_new and database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path}: is in the way of the run's progress; move it or choose another output")
    try:
        database.executescript(
            f"""
            PRAGMA locking_mode = EXCLUSIVE;
            BEGIN EXCLUSIVE;
            PRAGMA application_id = {_APPLICATION_ID};
            CREATE TABLE IF NOT EXISTS chunks (number INTEGER PRIMARY KEY, key BLOB, result BLOB);
            CREATE TABLE IF NOT EXISTS steps (key BLOB PRIMARY KEY, result TEXT);
            COMMIT;
            """
        )
    except sqlite3.OperationalError as error:
        if is_new and "locked" not in str(error):
            os.remove(path)
        raise


def _hash(data: object) -> bytes:
    return hashlib.sha256(json.dumps(data).encode()).digest()
