"""What a harness is given, and what it makes."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.analysis.questions import QuestionResult
from workbench.analysis.scores import Score
from workbench.grading.verdict import Verdict
from workbench.journal.journal import Journal

File = tuple[tuple[str, ...], str]  # the parts of its path, and its text
Figures = dict[str, str | int | float | None]  # a row of the table; a float is a rate


@dataclass(frozen=True)
class GradedRun:
    """One run's exam, as one grader marked it."""

    run: str
    grader: str
    results: Sequence[QuestionResult]
    journal: Journal

    def score(self, results: Iterable[QuestionResult]) -> Score:
        return Score(
            **Counter(verdict.value for result in results if (verdict := result.verdict(self.grader)))
        )

    def totals(self, results: Sequence[QuestionResult]) -> Figures:
        graded = self.score(results).graded
        return {"Graded": graded, "No verdict": len(results) - graded}

    def is_correct(self, result: QuestionResult) -> bool | None:
        verdict = result.verdict(self.grader)
        return None if verdict is None else verdict is Verdict.CORRECT


@dataclass(frozen=True)
class Harness:
    title: str
    rubric: str | None  # of the questions that it is for; None if any will do
    files: Callable[[GradedRun], Iterator[File]]
    figures: Callable[[GradedRun], Iterator[Figures]]


def answered(results: Iterable[QuestionResult]) -> list[QuestionResult]:
    """Only these are written: a harness would grade an error, or a blank, as an answer."""
    return [result for result in results if result.status == "answered"]


def grouped(results: Iterable[QuestionResult], field: str) -> dict[str, list[QuestionResult]]:
    groups: dict[str, list[QuestionResult]] = {}
    for result in results:
        groups.setdefault(getattr(result, field), []).append(result)
    return groups


def json_lines(rows: Iterable[Mapping[str, Any]]) -> str:
    """In ASCII, since the harnesses open their files in the locale's encoding."""
    return "".join(f"{json.dumps(row)}\n" for row in rows)
