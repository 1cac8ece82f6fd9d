"""A run's exam, question by question."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from workbench.analysis.misses import Cause, diagnose
from workbench.analysis.scores import grader_names
from workbench.errors import WorkbenchError
from workbench.grading.verdict import Verdict
from workbench.journal.answers import questions_with_answers
from workbench.journal.grades import first_pass_grades
from workbench.journal.journal import Journal

UNGRADED, ERROR, PENDING = "ungraded", "error", "pending"
OUTCOMES = (*Verdict, UNGRADED, ERROR, PENDING)


@dataclass(frozen=True, slots=True)
class StoredGrade:
    verdict: Verdict | None  # None if the grader failed
    reasoning: str | None
    error: str | None


@dataclass(frozen=True, slots=True)
class QuestionResult:
    id: str
    conversation: str
    category: str
    question: str
    gold: str | None  # None when the right reply is to decline
    answer: str | None
    status: str  # answered, error or pending
    error: str | None
    grades: dict[str, StoredGrade]  # each grader's first pass
    cause: Cause | None  # of a miss, under the grader that was asked for

    @property
    def own_id(self) -> str:
        """As its benchmark has it."""
        return self.id.removeprefix(f"{self.conversation}/")

    def verdict(self, grader: str) -> Verdict | None:
        return self.grades[grader].verdict if self.status == "answered" and grader in self.grades else None

    def outcome(self, grader: str) -> str:
        """The verdict, or why there is none: one of OUTCOMES."""
        return self.verdict(grader) or (UNGRADED if self.status == "answered" else self.status)

    @property
    def disputed(self) -> bool:
        return len({grade.verdict for grade in self.grades.values() if grade.verdict}) > 1


def choose_grader(journal: Journal, name: str | None = None) -> str:
    """`name` if the run has such a grader; without a name, its first."""
    graders = grader_names(journal)
    if name is not None and name not in graders:
        raise WorkbenchError(f"The run has no grader {name!r}.", f"Choose from {', '.join(graders)}.")
    return name or graders[0]


def read_results(journal: Journal, grader: str | None = None) -> list[QuestionResult]:
    """Every question in exam order. With `grader`, its misses have their causes, which takes longer."""
    causes = diagnose(journal, grader) if grader else {}
    grades: defaultdict[str, dict[str, StoredGrade]] = defaultdict(dict)
    for row in first_pass_grades(journal):
        verdict = row["verdict"] and Verdict(row["verdict"])
        grades[row["question_id"]][row["grader"]] = StoredGrade(verdict, row["reasoning"], row["error"])
    return [
        QuestionResult(**row, grades=grades[row["id"]], cause=causes.get(row["id"]))
        for row in questions_with_answers(journal, PENDING)
    ]


def select(
    results: Iterable[QuestionResult],
    grader: str,
    *,
    category: str | None = None,
    conversation: str | None = None,
    outcome: str | None = None,
    cause: Cause | None = None,
    disputed: bool = False,
) -> list[QuestionResult]:
    return [
        result
        for result in results
        if category in (None, result.category)
        and conversation in (None, result.conversation)
        and outcome in (None, result.outcome(grader))
        and cause in (None, result.cause)
        and (result.disputed or not disputed)
    ]
