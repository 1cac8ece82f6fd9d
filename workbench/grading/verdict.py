"""What every grader is given and returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self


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
    options: Mapping[str, str] = field(default_factory=dict, hash=False)  # texts by letter
    rubric: str | None = None  # the benchmark whose rules apply
    category: str | None = None  # which picks among those rules
    explanation: str | None = None  # why the question has no answer

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """From the fields of a Question, and `answer`."""
        key = (row[name] for name in ("trap", "options", "rubric", "category", "explanation"))
        return cls(row["text"], row["gold"], row["answer"], *key)


@dataclass(frozen=True, slots=True)
class Grade:
    verdict: Verdict
    reasoning: str
    score: float | None = None  # from 0 to 1, under a rubric that gives one
