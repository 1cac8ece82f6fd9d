"""Memories and their vectors in a ChromaDB folder.

A process killed while writing can leave an index that crashes whoever opens it. So a folder is sealed with
a hash when it is closed, and one whose seal doesn't match is rebuilt without being opened.
"""

import hashlib
import json
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from lifecycle.fields import from_fields, to_fields
from lifecycle.memory import Memory, Vector

Record = tuple[Memory, Vector]
COLLECTION = "memories"
_SEAL = "seal"
# Chroma indexes every trigram of a document and every field, and links each vector into a graph. Nothing here
# searches those, and they take over a second a megabyte. So more characters than this, added at once, are
# packed into one field a memory, with a sparse graph.
_BULK = 2_000_000
_SPARSE_GRAPH = {"ef_construction": 8, "max_neighbors": 4}
_CLIENTS = threading.Lock()  # Chroma keeps one registry of clients for the whole process
T = TypeVar("T")


class ChromaFolder:
    def __init__(self, path: Path, version: str, restore: Callable[[], Sequence[Record]]) -> None:
        """Open the folder if it was sealed at `version`, else rebuild it from what `restore` gives."""
        self._path = path.resolve()
        seal = self._path / _SEAL
        self.rebuilt = not (seal.is_file() and seal.read_bytes() == self._fingerprint(version))
        if self.rebuilt and self._path.exists():
            shutil.rmtree(self._path)
        seal.unlink(missing_ok=True)
        self._client: Any = None
        self._open()
        if self.rebuilt:
            self.add(restore())

    def read(self) -> list[Record]:
        self._open()
        records: list[Record] = []
        size = self._client.get_max_batch_size()
        for offset in range(0, self._collection.count(), size):
            page = self._collection.get(
                include=["documents", "metadatas", "embeddings"], limit=size, offset=offset
            )
            vectors = np.asarray(page["embeddings"], dtype=np.float32)
            memories = map(_memory, page["ids"], page["documents"], page["metadatas"])
            records.extend(zip(memories, vectors, strict=True))
        return records

    def add(self, records: Sequence[Record]) -> None:
        in_bulk = sum(len(memory.note.text) for memory, _ in records) > _BULK
        if in_bulk:
            self._open()
            if not self._collection.count():  # a graph's settings are fixed when its collection is made
                self._client.delete_collection(COLLECTION)
                self._open_collection(**_SPARSE_GRAPH)
        for batch in self._batches(records):
            self._collection.add(
                ids=[memory.id for memory, _ in batch],
                documents=None if in_bulk else [memory.note.text for memory, _ in batch],
                metadatas=[_packed(memory) if in_bulk else _metadata(memory) for memory, _ in batch],
                embeddings=np.stack([vector for _, vector in batch]),
            )

    def update(self, memories: Sequence[Memory]) -> None:
        for batch in self._batches(memories):
            self._collection.update(ids=[m.id for m in batch], metadatas=[_metadata(m) for m in batch])

    def rest(self) -> None:
        """Let go of the dozen files that a client holds open. The next use opens them again."""
        with _CLIENTS:
            if self._client:
                self._client.close()
                self._client = None

    def close(self, version: str | None) -> None:
        """Close the folder, and seal it unless `version` is None."""
        self.rest()
        if version is not None:
            (self._path / _SEAL).write_bytes(self._fingerprint(version))

    def _open(self) -> None:
        import chromadb  # slow to import, and most commands never open a store

        if self._client:
            return
        settings = chromadb.config.Settings(anonymized_telemetry=False, _env_file=None)
        with _CLIENTS:
            self._client = chromadb.PersistentClient(self._path, settings=settings)
        self._open_collection()

    def _open_collection(self, **graph: int) -> None:
        # On unit vectors the inner product is the cosine. Chroma's own cosine space rescales what it
        # stores, so vectors would come back a few bits off and a resumed run could rank differently.
        self._collection: Any = self._client.get_or_create_collection(
            COLLECTION, embedding_function=None, configuration={"hnsw": {"space": "ip", **graph}}
        )

    def _batches(self, items: Sequence[T]) -> Iterator[Sequence[T]]:
        if not items:
            return iter(())
        self._open()
        size = self._client.get_max_batch_size()
        return (items[start : start + size] for start in range(0, len(items), size))

    def _fingerprint(self, version: str) -> bytes:
        digest = hashlib.sha256(version.encode())
        for file in sorted(self._path.rglob("*")):
            if file.is_file() and file.name != _SEAL:
                with file.open("rb") as stream:
                    digest.update(file.name.encode() + hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest().encode()


def _metadata(memory: Memory) -> dict[str, Any]:
    fields = to_fields(memory)
    del fields["id"], fields["text"]
    fields["attributes"] = json.dumps(fields["attributes"]) if fields["attributes"] else None
    return {key: value for key, value in fields.items() if value not in (None, [])}  # Chroma refuses both


def _packed(memory: Memory) -> dict[str, Any]:
    return {"packed": json.dumps(_metadata(memory) | {"text": memory.note.text})}


def _memory(memory_id: str, text: str | None, metadata: Mapping[str, Any]) -> Memory:
    """An update writes separate fields, which override what was packed."""
    fields = {"id": memory_id, "text": text, **json.loads(metadata.get("packed", "{}")), **metadata}
    return from_fields(fields | {"attributes": json.loads(fields.get("attributes", "{}"))})
