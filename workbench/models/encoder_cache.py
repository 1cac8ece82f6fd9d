"""The workspace's cache of embeddings and reranker scores."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from workbench.models.encoding import Output
from workbench.models.sqlite_cache import SqliteCache

FILE = "encoders.sqlite"
_TABLE = "outputs (key BLOB PRIMARY KEY, value BLOB, checksum INTEGER)"


class EncoderCache(SqliteCache):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / FILE, _TABLE, delete_if_damaged=True)

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Output]:
        rows = self._execute("SELECT key, value, checksum FROM outputs WHERE key = ?", *zip(keys))
        return {
            key: Output(np.frombuffer(value[1:], "<f4"), bool(value[0]))
            for key, value, checksum in rows
            if isinstance(value, bytes) and zlib.crc32(key + value) == checksum  # SQLite doesn't check values
        }

    def put(self, outputs: Mapping[bytes, Output]) -> None:
        values = {key: bytes([cut]) + array.astype("<f4").tobytes() for key, (array, cut) in outputs.items()}
        rows = [(key, value, zlib.crc32(key + value)) for key, value in values.items()]
        self._execute("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)", *rows)
