"""Retrieval as LongMemEval reports it (Wu et al., arXiv 2410.10813): by session and by turn."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean

from lifecycle.memory import Memory
from workbench.datasets.dataset import Question
from workbench.datasets.rubrics import LONGMEMEVAL
from workbench.journal.journal import Journal
from workbench.recall.metrics import Place, places

Sessions = Mapping[Place, Place]  # each turn's session
FIGURES = ("recall_any", "recall_all", "ndcg")


def read_sessions(journal: Journal, questions: Iterable[Question]) -> Sessions:
    """Empty for any other benchmark."""
    return {
        (name, turn["id"]): (name, turn["session"])
        for name in {question.conversation for question in questions if question.rubric == LONGMEMEVAL}
        for turn in journal.rows("SELECT id, session FROM turns WHERE conversation = ?", name)
    }


def in_sessions(turns: Iterable[Place], sessions: Sessions) -> list[Place]:
    """A session ranks where its best turn does."""
    return list(dict.fromkeys(sessions.get(turn, turn) for turn in turns))


def reported(
    questions: Sequence[Question], rankings: Mapping[str, Sequence[Memory]], sessions: Sessions, k: int
) -> dict[str, dict[str, float]]:
    """The means of FIGURES at each level."""
    levels: dict[str, list[tuple[float, ...]]] = {"session": [], "turn": []}
    for question in questions:
        ranked = places(rankings[question.id])
        evidence: list[Place] = [(question.conversation, turn) for turn in question.evidence]
        levels["session"].append(_figures(in_sessions(ranked, sessions), in_sessions(evidence, sessions), k))
        levels["turn"].append(_figures(ranked, set(evidence), k))
    return {
        level: dict(zip(FIGURES, map(fmean, zip(*rows, strict=True)), strict=True))
        for level, rows in levels.items()
    }


def _figures(ranked: Sequence[Place], evidence: Collection[Place], k: int) -> tuple[float, ...]:
    ranks = [rank for rank, place in enumerate(ranked[:k], 1) if place in evidence]
    best = range(1, min(k, len(evidence)) + 1)
    return bool(ranks), len(ranks) == len(evidence), _gain(ranks) / _gain(best)


def _gain(ranks: Iterable[int]) -> float:
    """Unlike the usual one, it leaves the first two ranks undiscounted."""
    return sum(1 / math.log2(max(2, rank)) for rank in ranks)
