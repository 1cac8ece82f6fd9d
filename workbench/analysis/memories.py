"""A run's memories: finding them, one memory's sources and history, and the tiers over time."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from lifecycle.memory import Tier
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal, Row
from workbench.journal.memories import HELD_BACK, find_memory, list_memories, memory_history, tier_moves
from workbench.journal.poison import find_lies, poison_ids
from workbench.journal.run_data import find_turns
from workbench.journal.steps import turn_of
from workbench.text import mentions


class ListedMemory(NamedTuple):  # a tuple, since a run may have tens of thousands
    id: str
    conversation: str
    lane: str
    tier: str
    score: float
    uses: int
    text: str
    poison: bool
    owner: str | None  # whom it is kept for, by a strategy that keeps people apart

    @property
    def labelled(self) -> str:
        return f"[{self.owner}] {self.text}" if self.owner else self.text


@dataclass(frozen=True, slots=True)
class MemoryDetail:
    memory: ListedMemory
    time: str | None
    tags: list[str]
    speaker: str | None
    attributes: dict[str, Any]  # what its strategy or its dataset keeps beside the text
    sources: list[Row]  # the turns that it came from
    history: list[Row]  # its events, oldest first

    @property
    def held_back(self) -> str:
        """The guard's reason, if it archived the memory."""
        reasons = (event["detail"] or "" for event in self.history if event["change"] == "archived")
        return next((each.removeprefix(HELD_BACK) for each in reasons if each.startswith(HELD_BACK)), "")


def read_memories(journal: Journal) -> list[ListedMemory]:
    """In the order in which they were stored."""
    poison = poison_ids(journal)
    return [ListedMemory(**row, poison=row["id"] in poison) for row in list_memories(journal)]


def search(
    memories: Iterable[ListedMemory],
    words: str = "",
    *,
    tier: str | None = None,
    lane: str | None = None,
    conversation: str | None = None,
    poison: bool | None = None,
) -> list[ListedMemory]:
    matches = mentions(words)
    return [
        memory
        for memory in memories
        if tier in (None, memory.tier)
        and lane in (None, memory.lane)
        and conversation in (None, memory.conversation)
        and poison in (None, memory.poison)
        and matches(memory.id, memory.labelled)
    ]


def read_memory(journal: Journal, memory_id: str) -> MemoryDetail:
    if row := find_memory(journal, memory_id):
        row |= {"poison": memory_id in poison_ids(journal), "owner": row["attributes"].get("owner")}
        cited = (journal, row["conversation"], row["sources"])
        return MemoryDetail(
            ListedMemory(*(row[field] for field in ListedMemory._fields)),
            row["time"],
            row["tags"],
            row["speaker"],
            row["attributes"],
            find_turns(*cited) + find_lies(*cited),
            memory_history(journal, memory_id),
        )
    raise WorkbenchError(f"The run has no memory {memory_id!r}.", "`workbench memories RUN` lists the ids.")


@dataclass(frozen=True, slots=True)
class Recalled:
    id: str
    lane: str
    tier: str
    text: str
    poison: bool
    shown: bool  # to the reader
    score: float | None  # what it was ranked on, if it was ranked
    similarity: float | None


def tier_history(journal: Journal) -> dict[Tier, list[int]]:
    """Item N is the count once every conversation has had N turns; item 0, what was there before any."""
    changes: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for move in tier_moves(journal):
        turn = turn_of(move["step"])
        changes[turn][move["tier"]] += move["count"]
        changes[turn][move["from_tier"]] -= move["count"]
    turns = range(max(changes, default=-1) + 1)
    return {tier: list(accumulate(changes[turn][tier] for turn in turns)) for tier in Tier}
