"""The graders by name: `rules`, any model, or `lenient:` and a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from workbench.errors import WorkbenchError
from workbench.exam.judge import LENIENT, STRICT, Rubric, grade_by_model
from workbench.exam.reader import Exam
from workbench.exam.rules import RULES_VERSION, grade_by_rules
from workbench.exam.verdict import Grade, Submission
from workbench.models.caller import Caller
from workbench.models.registry import DEFAULT_MODEL
from workbench.prompts import fingerprint

RULES = "rules"
_LENIENT_PREFIX = "lenient:"


class Grader(Protocol):
    @property
    def model(self) -> str | None:
        """The chat model that it needs, if any."""

    @property
    def version(self) -> str:
        """Of its prompt or rules. Verdicts from two versions don't belong in one score."""

    def grade(self, submission: Submission, chat: Callable[[str], Caller], exam: Exam) -> Grade:
        """A verdict, or CallFailed. `chat` turns a model's name into its caller."""


class RulesGrader:
    model = None
    version = str(RULES_VERSION)

    def grade(self, submission: Submission, chat: Callable[[str], Caller], exam: Exam) -> Grade:
        return grade_by_rules(submission)


@dataclass(frozen=True)
class ModelGrader:
    model: str
    rubric: Rubric

    @property
    def version(self) -> str:
        return fingerprint(self.rubric.prompt)

    def grade(self, submission: Submission, chat: Callable[[str], Caller], exam: Exam) -> Grade:
        return grade_by_model(chat(self.model), submission, self.rubric, exam.grade_tokens)


def grader_named(name: str) -> Grader:
    if name == RULES:
        return RulesGrader()
    model = name.removeprefix(_LENIENT_PREFIX)
    if ":" not in model:
        raise WorkbenchError(
            f"There is no grader called {name!r}.",
            f"Use `{RULES}`, a model such as {DEFAULT_MODEL}, or {_LENIENT_PREFIX}{DEFAULT_MODEL}.",
        )
    return ModelGrader(model, STRICT if model == name else LENIENT)
