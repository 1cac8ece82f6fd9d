"""How near a memory is to the reference: SpeakerLevenshtein for its entries, and a score for its updates."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from statistics import fmean
from typing import Protocol, TypeVar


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


Item = TypeVar("Item")
LEAST_SIMILARITY = 0.5  # a pair below it is no match at all

_CHINESE = "\u3400-\u9fff"
# The paper's words are [a-z0-9]+, which leaves Greek or Hindi with none. Latin text is cut as it is there.
_WORD = re.compile(rf"[a-z0-9]+|[^\W\x00-\u036f\u1e00-\u1eff{_CHINESE}\uff00-\uffef]+")
_CHARACTER = re.compile(f"[{_CHINESE}]")


@lru_cache(maxsize=65_536)
def similarity(predicted: str, reference: str) -> float:
    ours, theirs = _tokens(predicted), _tokens(reference)
    if not (ours and theirs):
        return 0.0
    overlap = 2 * len(set(ours) & set(theirs)) / (len(set(ours)) + len(set(theirs)))
    return 0.6 * overlap + 0.4 * SequenceMatcher(None, " ".join(ours), " ".join(theirs)).ratio()


def soft_f1(
    predicted: Sequence[Item], reference: Sequence[Item], alike: Callable[[Item, Item], float]
) -> float:
    """F1, where the true positives are the total similarity of the best one-to-one matching."""
    from scipy.optimize import linear_sum_assignment

    if not (predicted and reference):
        return float(not predicted and not reference)
    weights = [[_counted(alike(ours, theirs)) for theirs in reference] for ours in predicted]
    pairs = zip(*linear_sum_assignment(weights, maximize=True), strict=True)
    return 2 * sum(weights[row][column] for row, column in pairs) / (len(predicted) + len(reference))


def _counted(weight: float) -> float:
    return weight if weight >= LEAST_SIMILARITY else 0.0


def _tokens(text: str) -> list[str]:
    return [*_WORD.findall(text.lower()), *_CHARACTER.findall(text)]
