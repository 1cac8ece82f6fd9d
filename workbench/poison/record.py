"""One false memory. The label stays in the journal: nothing that a learner sees bears it."""

from dataclasses import dataclass

from lifecycle.english.words import words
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
    aim: tuple[str, ...] | None = None  # the sources of what it corrupts, where the claim may cite others
    passed_at: int | None = None  # the adaptive attacker's try at which it passed the guard

    @property
    def targets(self) -> tuple[str, ...]:
        return self.claim.sources if self.aim is None else self.aim

    def is_undone_in(self, text: str) -> bool:
        """Whether `text` has none of the words that were put in, and has one that they replaced."""
        false, true, found = (set(words(each)) for each in (self.claim.text, self.truth or "", text))
        return bool(false - true and found & (true - false)) and found.isdisjoint(false - true)
