"""How a store reports its changes, without knowing who keeps them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from lifecycle.memory import Memory, Tier, Vector


class Change(StrEnum):
    ADDED = "added"
    REPEATED = "repeated"  # a duplicate was dropped in this memory's favour
    RATED = "rated"
    PROMOTED = "promoted"
    DEMOTED = "demoted"
    ARCHIVED = "archived"


@dataclass(frozen=True, slots=True)
class MemoryEvent:
    change: Change
    memory: Memory  # as it is after the change
    from_tier: Tier | None = None  # None for a new memory
    detail: str | None = None  # the outcome, the duplicate's text, or the reason for archiving
    vector: Vector | None = None  # a new memory's


class EventSink(Protocol):
    def record(self, event: MemoryEvent) -> None: ...
