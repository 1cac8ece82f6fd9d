"""What every grader is given and returns."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    CORRECT = "correct"
    PARTIAL = "partial"
    WRONG = "wrong"


@dataclass(frozen=True, slots=True)
class Submission:
    question: str
    gold: str | None  # None when the right reply is to reject the premise or to not know
    answer: str
    trap: str | None = None  # the tempting wrong answer


@dataclass(frozen=True, slots=True)
class Grade:
    verdict: Verdict
    reasoning: str
