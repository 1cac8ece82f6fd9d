"""The memory record."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifecycle.wilson import wilson_interval

Vector = NDArray[np.float32]  # one embedding of unit length, or a matrix with one in each row


class Tier(StrEnum):
    WORKING = "working"
    HISTORY = "history"
    PATTERNS = "patterns"
    ARCHIVED = "archived"


class Lane(StrEnum):
    SUMMARY = "summary"
    FACT = "fact"
    VERBATIM = "verbatim"


class Outcome(StrEnum):
    WORKED = "worked"
    PARTIAL = "partial"
    UNKNOWN = "unknown"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Note:
    """Something that may be remembered, and where it came from."""

    text: str
    lane: Lane
    conversation: str
    sources: tuple[str, ...] = ()  # ids of the conversation's turns
    time: datetime | None = None  # the conversation's time, never the wall clock
    tags: tuple[str, ...] = ()
    speaker: str | None = None  # who said it, where one person did
    session: str | None = None
    # Plain JSON values: what the dataset tells of a turn, or what a strategy restores its indexes from.
    attributes: Mapping[str, Any] = field(default_factory=dict, hash=False)
    absorbs: tuple[str, ...] = ()  # ids of the memories whose content it carries on, poison included


@dataclass(frozen=True, slots=True)
class MemoryStats:
    """The trust that a memory has earned."""

    tier: Tier = Tier.WORKING
    points: int = 50  # the score in whole hundredths, since 0.5 + 0.2 + 0.2 < 0.9 in floating point
    uses: int = 0
    success: float = 0.0  # since the last move
    outcomes: tuple[Outcome, ...] = ()  # the latest, oldest first

    @property
    def score(self) -> float:
        return self.points / 100

    @property
    def wilson(self) -> float:
        """The lower end of the 95% Wilson interval of success over uses."""
        return wilson_interval(self.success, self.uses)[0] if self.uses else 0.0


@dataclass(frozen=True, slots=True)
class Memory:
    id: str  # kept through every tier move
    note: Note
    standing: MemoryStats

    @property
    def live(self) -> bool:
        return self.standing.tier is not Tier.ARCHIVED

    def reworded(self, text: str) -> "Memory":
        """The same memory in other words, as a reader is to see it."""
        return replace(self, note=replace(self.note, text=text))
