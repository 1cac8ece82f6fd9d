"""Retrieval as LongMemEval reports it (Wu et al., arXiv 2410.10813): by session and by turn."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from lifecycle.memory import Memory
from workbench.analysis.recall.metrics import Place, places
from workbench.datasets.dataset import Question
from workbench.datasets.formats.longmemeval import USER
from workbench.datasets.rubrics import LONGMEMEVAL
from workbench.journal.journal import Journal
from workbench.journal.run_data import turn_sessions

FIGURES = ("recall_any", "recall_all", "ndcg")
LEVELS = ("session", "turn")


@dataclass(frozen=True, slots=True)
class Sessions:
    """Each turn's session. The benchmark's own scripts know only the user's turns."""

    of_turn: Mapping[Place, Place] = field(default_factory=dict)
    not_the_users: Collection[Place] = ()

    def of(self, turns: Iterable[Place]) -> list[Place]:
        """A session ranks where its best turn does."""
        return list(dict.fromkeys(self.of_turn.get(turn, turn) for turn in turns))

    def users_own(self, turns: Iterable[Place]) -> list[Place]:
        return [turn for turn in turns if turn not in self.not_the_users]


def read_sessions(journal: Journal, questions: Iterable[Question]) -> Sessions:
    """Empty for any other benchmark."""
    of_turn: dict[Place, Place] = {}
    others: set[Place] = set()
    for name in {question.conversation for question in questions if question.rubric == LONGMEMEVAL}:
        for turn in turn_sessions(journal, name):
            of_turn[name, turn["id"]] = name, turn["session"]
            if turn["speaker"] != USER:
                others.add((name, turn["id"]))
    return Sessions(of_turn, others)


def reported(
    questions: Sequence[Question], rankings: Mapping[str, Sequence[Memory]], sessions: Sessions, k: int
) -> dict[str, Any]:
    """Over both speakers' turns, and over the user's, for the questions that have evidence among those."""
    both = [(places(rankings[q.id]), [(q.conversation, turn) for turn in q.evidence]) for q in questions]
    own = [
        (sessions.users_own(ranked), found)
        for ranked, evidence in both
        if (found := sessions.users_own(evidence))
    ]
    return {
        "longmemeval": _means(both, sessions, k),
        "longmemeval_user": {"questions": len(own), **_means(own, sessions, k)} if own else None,
    }


def _means(
    asked: Iterable[tuple[Sequence[Place], Sequence[Place]]], sessions: Sessions, k: int
) -> dict[str, dict[str, float]]:
    """Of FIGURES at each level, from each question's ranking and evidence."""
    levels: dict[str, list[tuple[float, ...]]] = {level: [] for level in LEVELS}
    for ranked, evidence in asked:
        levels["session"].append(_figures(sessions.of(ranked), sessions.of(evidence), k))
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
