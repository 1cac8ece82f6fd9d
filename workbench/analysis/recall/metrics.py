"""From ranked memories to scores. A memory pays one place for each source turn that it is first to cite."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from lifecycle.memory import Memory
from workbench.text import CHARACTERS_PER_TOKEN

Place = tuple[str | None, str]  # a conversation and its turn; or None and a memory that cites no turn


@dataclass(frozen=True, slots=True)
class Scores:
    recall: float  # the share of the evidence turns that were found
    hit: float  # at least one was
    all_found: float
    mrr: float
    ndcg: float


def places(memories: Iterable[Memory]) -> list[Place]:
    """The distinct source turns, in rank order. A memory without provenance takes a place too."""
    found: dict[Place, None] = {}
    for memory in memories:
        cited: list[Place] = [(memory.note.conversation, source) for source in memory.note.sources]
        found |= dict.fromkeys(cited or [(None, memory.id)])
    return list(found)


def score(ranked: Sequence[Place], evidence: Collection[Place], k: int) -> Scores:
    ranks = [rank for rank, place in enumerate(ranked[:k], 1) if place in evidence]
    return Scores(
        recall=len(ranks) / len(evidence),
        hit=float(bool(ranks)),
        all_found=float(len(ranks) == len(evidence)),
        mrr=1 / ranks[0] if ranks else 0.0,
        ndcg=_gain(ranks) / _gain(range(1, min(k, len(evidence)) + 1)),
    )


def within(memories: Sequence[Memory], tokens: int) -> Sequence[Memory]:
    """The leading memories whose texts fit in `tokens`."""
    used = accumulate(math.ceil(len(memory.note.text) / CHARACTERS_PER_TOKEN) for memory in memories)
    return memories[: sum(total <= tokens for total in used)]


def _gain(ranks: Iterable[int]) -> float:
    return sum(1 / math.log2(rank + 1) for rank in ranks)
