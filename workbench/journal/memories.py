"""Memories in the journal: every event, and each memory's latest state, from which Chroma can be rebuilt."""

from datetime import datetime

import numpy as np

from lifecycle.chroma import Record
from lifecycle.events import MemoryEvent
from lifecycle.fields import from_fields, to_fields
from workbench.journal.journal import Journal
from workbench.journal.steps import Step

HELD_BACK = "guard: "  # how the detail of an `archived` event begins when the defence caused it


class StoreLog:
    """Holds one store's events until their step commits."""

    def __init__(self, journal: Journal, store: str) -> None:
        self._journal, self._store = journal, store
        self._pending: list[MemoryEvent] = []

    def record(self, event: MemoryEvent) -> None:
        self._pending.append(event)

    def write(self, step: Step, now: datetime | None) -> None:
        states, vectors, events = [], [], []
        for event in self._pending:
            memory, state = event.memory, to_fields(event.memory) | {"store": self._store}
            states.append(state)
            if event.vector is not None:
                vectors.append({"memory_id": memory.id, "vector": event.vector.astype("<f4").tobytes()})
            row = {column: state[column] for column in ("store", "tier", "score", "uses", "success")}
            row |= {"step": step.key, "memory_id": memory.id, "time": now}
            events.append(
                row | {"change": event.change, "from_tier": event.from_tier, "detail": event.detail}
            )
        self._journal.put("memories", states, key=["id"])
        self._journal.put("vectors", vectors)
        self._journal.put("memory_events", events)
        self._pending.clear()

    @property
    def unsaved(self) -> bool:
        """Whether the store is ahead of the journal, as it is after a step that failed halfway."""
        return bool(self._pending)

    def version(self) -> str:
        """Changes whenever the store does."""
        (last,) = self._journal.column("SELECT max(id) FROM memory_events WHERE store = ?", self._store)
        return f"{self._journal.meta.created}/{self._store}/{last}"

    def restore(self) -> list[Record]:
        sql = "SELECT * FROM memories JOIN vectors ON memory_id = id WHERE store = ? ORDER BY memories.rowid"
        rows = self._journal.rows(sql, self._store)
        return [(from_fields(row), np.frombuffer(row["vector"], "<f4")) for row in rows]
