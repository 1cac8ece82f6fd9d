"""The workspace's cache of valid replies. It only saves time, so one that can't be used is passed over."""

import json
import logging
import sqlite3
import threading
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)


class ReplyCache:
    def __init__(self, path: Path | None) -> None:
        """With no path it remembers nothing."""
        self._lock = threading.Lock()
        self._db: sqlite3.Connection | None = None
        if path is None:
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            log.warning("The reply cache can't be opened: %s.", error)
        self._execute("PRAGMA journal_mode = WAL")
        self._execute("PRAGMA synchronous = NORMAL")
        self._execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, value TEXT NOT NULL)")

    def get(self, key: str) -> Any:
        rows = self._execute("SELECT value FROM replies WHERE key = ? AND json_valid(value)", key)
        return json.loads(rows[0][0]) if rows else None

    def put(self, key: str, value: object) -> None:
        self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", key, json.dumps(value))

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def _execute(self, sql: str, *parameters: str) -> list[Any]:
        with self._lock:
            try:
                return self._db.execute(sql, parameters).fetchall() if self._db else []
            except sqlite3.Error as error:
                log.warning("The reply cache is left unused: %s. Delete it to start a new one.", error)
                self.close()
                return []
