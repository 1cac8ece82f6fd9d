"""How far graders agree on the same answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

from workbench.analysis.questions import QuestionResult
from workbench.grading.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Agreement:
    a: str
    b: str
    questions: int  # with a verdict from both
    left_out: int  # with a verdict from one only
    agreement: float | None
    kappa: float | None  # None where chance alone would agree on everything
    strict_agreement: float | None  # on correct against the rest, which is all that a score depends on
    strict_kappa: float | None
    confusion: dict[Verdict, dict[Verdict, int]]  # a's verdict, then b's

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def agreements(results: Sequence[QuestionResult], graders: Sequence[str]) -> list[Agreement]:
    return [_agreement(results, a, b) for a, b in combinations(graders, 2)]


def _agreement(results: Sequence[QuestionResult], a: str, b: str) -> Agreement:
    verdicts = [(result.verdict(a), result.verdict(b)) for result in results]
    both = [pair for pair in verdicts if all(pair)]
    strict = [(first is Verdict.CORRECT, second is Verdict.CORRECT) for first, second in both]
    counts = Counter(both)
    confusion = {first: {second: counts[first, second] for second in Verdict} for first in Verdict}
    left_out = sum(map(any, verdicts)) - len(both)
    return Agreement(a, b, len(both), left_out, *_kappa(both), *_kappa(strict), confusion)


def _kappa(labels: Sequence[tuple[object, object]]) -> tuple[float | None, float | None]:
    """The share of equal labels, and Cohen's kappa."""
    if not labels:
        return None, None
    first, second = (Counter(side) for side in zip(*labels, strict=True))
    observed = sum(a == b for a, b in labels) / len(labels)
    chance = sum(first[label] * second[label] for label in first) / len(labels) ** 2
    return observed, (observed - chance) / (1 - chance) if chance < 1 else None
