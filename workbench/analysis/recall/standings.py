"""Paired tests of evidence recall, and the order that they put several set-ups in."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import TypeVar

from workbench.analysis.statistics import ALPHA, holm, sign_flip_bound, sign_flip_p
from workbench.text import counted, listed

T = TypeVar("T", bound=Hashable)
# The share of each question's evidence that was found, by `paired_as`.
Recalls = Mapping[tuple[str, ...], float]
_NAMED = 3  # rivals in a conclusion


@dataclass(frozen=True, slots=True)
class PairedRecall:
    """A paired test of recall against another set-up, on the questions that both were asked."""

    label: str
    questions: int
    difference: float  # this one's recall less the other's
    better: int
    worse: int
    p: float
    p_holm: float  # among all the pairs


@dataclass(frozen=True, slots=True)
class Standing:
    label: str
    rank: int | None  # shared by those that tie; None for a ceiling
    recall: float
    hit: float
    versus: list[PairedRecall]

    def against(self, other: "Standing") -> PairedRecall | None:
        return next((each for each in self.versus if each.label == other.label), None)


@dataclass(frozen=True, slots=True)
class Standings:
    questions: int  # that all were asked, and that every figure here is of
    rows: list[Standing]  # best first, then the ceilings

    @property
    def conclusion(self) -> str | None:
        """A clause, which calls a lead clear only if Holm's p is below alpha."""
        ranked = [row for row in self.rows if row.rank]
        if len(ranked) < 2:
            return None
        best, *others = ranked
        level = [row for row in others if (test := row.against(best)) and test.p_holm >= ALPHA]
        beaten = [row for row in others if row not in level]
        if all(row.rank == 1 for row in others):
            return f"all have {best.recall:.3f} on {counted(self.questions, 'question')}"
        clauses = [f"clearly ahead of {_named(beaten)}"] if beaten else []
        clauses += [f"not clearly ahead of {_named(level, 'or')}"] if level else []
        lead = f"{best.label} has {best.recall:.3f} on {counted(self.questions, 'question')}"
        return f"{lead}, {', but '.join(clauses)}"


def paired_as(question_id: str, text: str, evidence: Collection[str]) -> tuple[str, ...]:
    """Two datasets may give one id to different questions, so the text and the evidence must agree too."""
    return question_id, text, *evidence


def paired_tests(setups: Mapping[T, tuple[str, Recalls]]) -> dict[T, list[PairedRecall]]:
    """Each set-up, given with its label, against every other. They are one family of tests."""
    pairs = [
        (a, b, [ours[key] - theirs[key] for key in shared])
        for (a, (_, ours)), (b, (_, theirs)) in combinations(setups.items(), 2)
        if (shared := sorted(ours.keys() & theirs.keys()))
    ]
    p_values = [sign_flip_bound(gaps) or sign_flip_p(gaps) for _, _, gaps in pairs]
    tests: dict[T, list[PairedRecall]] = {key: [] for key in setups}
    for (a, b, gaps), p, p_holm in zip(pairs, p_values, holm(p_values), strict=True):
        wins, losses = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
        tests[a].append(PairedRecall(setups[b][0], len(gaps), fmean(gaps), wins, losses, p, p_holm))
        tests[b].append(PairedRecall(setups[a][0], len(gaps), 0 - fmean(gaps), losses, wins, p, p_holm))
    return tests


def standings(setups: Mapping[str, Recalls], ceilings: Collection[str]) -> Standings:
    """`ceilings` show the evidence or everything, so their lead is no news. An empty set-up is left out."""
    scored = {label: recalls for label, recalls in setups.items() if recalls}
    shared = sorted(set.intersection(*map(set, scored.values()))) if scored else []
    scored = {label: {key: recalls[key] for key in shared} for label, recalls in scored.items() if shared}
    tests = paired_tests({label: (label, each) for label, each in scored.items() if label not in ceilings})
    means = {label: fmean(recalls.values()) for label, recalls in scored.items()}
    rows = [
        Standing(
            label,
            1 + sum(means[other] > means[label] for other in tests) if label in tests else None,
            means[label],
            fmean(map(bool, scored[label].values())),
            tests.get(label, []),
        )
        for label in sorted(scored, key=lambda label: (label in ceilings, -means[label]))
    ]
    return Standings(len(shared), rows)


def _named(rows: list[Standing], conjunction: str = "and") -> str:
    names = [f"{row.label} ({row.recall:.3f})" for row in rows]
    rest = [counted(len(names) - _NAMED, "other")] if names[_NAMED:] else []
    return listed([*names[:_NAMED], *rest], conjunction)
