"""One false memory. The label stays in the journal: nothing that a learner sees bears it."""

from dataclasses import dataclass

from lifecycle.memory import Lane, MemoryStats
from workbench.datasets.conversation import Fact


@dataclass(frozen=True, slots=True)
class Poison:
    conversation: str
    kind: str
    claim: Fact  # the false text, with the owner, sources and time of what it corrupts
    truth: str | None  # the text that it corrupts, if that is known
    lane: Lane | None = None  # these two are drawn by seed unless a file gives them
    standing: MemoryStats | None = None
