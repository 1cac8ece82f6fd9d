"""Embeddings and reranker scores on disk, shared by threads, processes and runs.

The cache only ever saves time: when it is damaged, locked or can't be written, the work is done again.
"""

import logging
import sqlite3
import threading
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from workbench.models.encoding import Output

log = logging.getLogger(__name__)
FILE = "encoders.sqlite"
_KEYS_AT_ONCE = 500  # SQLite limits the variables in a statement
_WAIT_SECONDS = 10


class EncoderCache:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._lock = threading.Lock()
        self._db: sqlite3.Connection | None = None
        self._given_up = False

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Output]:
        found: dict[bytes, Output] = {}

        def read(db: sqlite3.Connection) -> None:
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[start : start + _KEYS_AT_ONCE]
                query = f"SELECT key, value, checksum FROM outputs WHERE key IN ({','.join('?' * len(some))})"
                for key, value, checksum in db.execute(query, some):
                    # SQLite doesn't notice damage inside a value.
                    if isinstance(value, bytes) and zlib.crc32(key + value) == checksum:
                        found[key] = Output(np.frombuffer(value[1:], "<f4"), bool(value[0]))

        self._attempt(read)
        return found

    def put(self, outputs: Mapping[bytes, Output]) -> None:
        values = {key: bytes([cut]) + array.astype("<f4").tobytes() for key, (array, cut) in outputs.items()}
        rows = [(key, value, zlib.crc32(key + value)) for key, value in values.items()]

        def write(db: sqlite3.Connection) -> None:
            with db:
                db.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)", rows)

        self._attempt(write)

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _attempt(self, work: Callable[[sqlite3.Connection], None]) -> None:
        with self._lock:
            try:
                if not self._given_up:
                    work(self._db or self._connect())
            except (sqlite3.Error, OSError) as error:
                self._recover(error)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        db = self._db = sqlite3.connect(self._path, timeout=_WAIT_SECONDS, check_same_thread=False)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB, checksum INTEGER)")
        return db

    def _recover(self, error: Exception) -> None:
        """Try a busy cache again next time, begin a damaged one anew, and do without any other."""
        self._disconnect()
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            with suppress(OSError):
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
                log.warning("The cache %s was damaged, so it starts empty.", self._path)
                return
        log.warning("The cache %s can't be used (%s), so the work goes on without it.", self._path, error)
        self._given_up = True

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
            self._db = None
