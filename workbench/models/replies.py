"""The workspace's cache of valid replies."""

import json
from pathlib import Path
from typing import Any

from workbench.models.sqlite_cache import SqliteCache


class ReplyCache(SqliteCache):
    def __init__(self, path: Path | None) -> None:
        # Replies may have been paid for, so a damaged file is left for its owner to rescue.
        super().__init__(path, "replies (key TEXT PRIMARY KEY, value TEXT NOT NULL)", delete_if_damaged=False)

    def get(self, key: str) -> Any:
        rows = self._execute("SELECT value FROM replies WHERE key = ? AND json_valid(value)", [key])
        return json.loads(rows[0][0]) if rows else None

    def put(self, key: str, value: object) -> None:
        self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (key, json.dumps(value)))
