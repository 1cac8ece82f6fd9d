"""How near a memory is to the reference: SpeakerLevenshtein for its entries, and a score for its updates."""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol

from workbench.training.rewards.matching import similarity, soft_f1


class Scorable(Protocol):
    """An entry of a ledger, or of a user's file."""

    @property
    def id(self) -> str | None: ...
    @property
    def owner(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def layer(self) -> str: ...
    @property
    def content(self) -> str: ...
    @property
    def supersedes(self) -> str | None: ...


Change = tuple[Scorable, Scorable]  # a version, and the next


@dataclass(frozen=True, slots=True)
class MemoryScore:
    owners: dict[str, float]  # the soft F1 of everyone who has an entry on either side
    chain: float

    @property
    def mean(self) -> float:
        return fmean(self.owners.values()) if self.owners else 1.0

    @property
    def worst(self) -> float:
        return min(self.owners.values(), default=1.0)

    @property
    def speaker_levenshtein(self) -> float:
        return 0.8 * self.mean + 0.2 * self.worst

    @property
    def reward(self) -> float:
        return 0.8 * self.speaker_levenshtein + 0.2 * self.chain


def score_memory(predicted: Collection[Scorable], reference: Collection[Scorable]) -> MemoryScore:
    """Each side holds every version of every entry."""

    def of(owner: str, entries: Collection[Scorable]) -> list[Scorable]:
        return [entry for entry in entries if entry.owner == owner]

    owners = sorted({entry.owner for entry in (*predicted, *reference)})
    return MemoryScore(
        {owner: soft_f1(of(owner, predicted), of(owner, reference), _entries_alike) for owner in owners},
        soft_f1(_changes(predicted), _changes(reference), _changes_alike),
    )


def _entries_alike(ours: Scorable, theirs: Scorable) -> float:
    comparable = (ours.layer, ours.source) == (theirs.layer, theirs.source)
    return similarity(ours.content, theirs.content) if comparable else 0.0


def _changes(entries: Collection[Scorable]) -> list[Change]:
    by_id = {entry.id: entry for entry in entries}
    return [(by_id[entry.supersedes], entry) for entry in entries if entry.supersedes]


def _changes_alike(ours: Change, theirs: Change) -> float:
    if (ours[1].owner, ours[1].layer) != (theirs[1].owner, theirs[1].layer):
        return 0.0
    return fmean(similarity(a.content, b.content) for a, b in zip(ours, theirs, strict=True))
