"""Reading other people's predictions: rows of question, gold and answer, or Memobase's results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from workbench.datasets.formats.fields import Answer, Text
from workbench.datasets.formats.locomo import CATEGORIES
from workbench.errors import WorkbenchError
from workbench.exam.options import option_meant
from workbench.exam.rubrics import BENCHMARKS
from workbench.exam.verdict import Submission
from workbench.files import JsonLines, describe_invalid, excerpt, read_json_or_lines

UNCATEGORISED = "uncategorised"
_LOCOMO_NAMES = {str(number): name for number, name in CATEGORIES.items()}
_LAYOUT = (
    "Give each row `question`, `gold` (null if there is no answer) and `answer`, "
    "or as Memobase does `question`, `answer` and `response`."
)


@dataclass(frozen=True, slots=True)
class Prediction:
    id: str  # the row's own, else its place in the file
    submission: Submission
    category: str = UNCATEGORISED

    @property
    def blank(self) -> bool:
        return not self.submission.answer.strip()


@dataclass(frozen=True, slots=True)
class Predictions:
    rows: list[Prediction]
    warnings: list[str]


def _whole(value: Any) -> Any:
    """A data frame writes 2022 as 2022.0 when its column has a gap."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _blank_as_null(value: Any) -> Any:
    return None if isinstance(value, str) and not value.replace("\0", "").strip() else _whole(value)


def _by_letter(options: Any) -> Any:
    return dict(zip(ascii_uppercase, options, strict=False)) if isinstance(options, list) else options or {}


_Gold = Annotated[Answer | None, BeforeValidator(_whole)]  # a blank one is a slip, not "no answer exists"
_Optional = Annotated[Answer | None, BeforeValidator(_blank_as_null)]


class _Row(BaseModel):
    question: Text
    gold: _Gold
    answer: _Optional
    id: _Optional = None
    category: _Optional = None
    trap: _Optional = None
    options: Annotated[dict[Text, Answer], BeforeValidator(_by_letter)] = {}
    rubric: _Optional = None
    explanation: _Optional = None

    @model_validator(mode="after")
    def _can_be_graded(self) -> Self:
        if self.options and self.gold is not None and not option_meant(self.gold, self.options):
            raise ValueError("has a gold that is not one of its `options`")
        return self


class _MemobaseRow(_Row):
    gold: _Gold = Field(alias="answer")
    answer: _Optional = Field(alias="response")
    trap: _Optional = Field(None, alias="adversarial_answer")

    @model_validator(mode="before")
    @classmethod
    def _adversarial_has_no_gold(cls, row: Any) -> Any:
        if isinstance(row, dict) and str(row.get("category")) == "5" and row.get("answer", "") == "":
            return row | {"answer": None}
        return row


def read_predictions(path: Path) -> Predictions:
    found = list(_rows(path))
    if not found:
        raise WorkbenchError(f"{path} holds no predictions.", _LAYOUT)
    # `answer` means opposite things in the two layouts, so one file has one layout.
    keys = {key for _, row in found if isinstance(row, dict) for key in row}
    layout = _MemobaseRow if "response" in keys and "gold" not in keys else _Row
    rows = [_prediction(path, place, row, layout) for place, row in found]
    if not {row.category for row in rows} <= _LOCOMO_NAMES.keys():
        return Predictions(rows, [])
    numbers = sorted({row.category for row in rows})
    meanings = ", ".join(f"{number} is {_LOCOMO_NAMES[number]}" for number in numbers)
    return Predictions(
        [replace(row, category=_LOCOMO_NAMES[row.category]) for row in rows],
        [f"The categories are read as LoCoMo's ids: {meanings}. The mem0 harness misnames 1, 3 and 4."],
    )


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    """Each row with its place."""
    value = read_json_or_lines(path)
    if isinstance(value, JsonLines):
        yield from ((f"line {number}", row) for number, row in value.numbered)
    elif isinstance(value, dict) and all(isinstance(rows, list) for rows in value.values()):
        for group, rows in value.items():
            yield from ((f"row {number} of {group!r}", row) for number, row in enumerate(rows, 1))
    else:
        rows = value if isinstance(value, list) else [value]
        yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _prediction(path: Path, place: str, value: Any, layout: type[_Row]) -> Prediction:
    try:
        row = layout.model_validate(value)
    except ValidationError as error:
        fault = describe_invalid(error).replace("The top level", "The row", 1)
        raise WorkbenchError(f"{path}, {place}: {fault}", _LAYOUT) from error
    submission = Submission(row.question, row.gold, row.answer or "", row.trap, row.options)
    if row.rubric:
        if row.rubric not in BENCHMARKS:
            raise WorkbenchError(
                f"{path}, {place}: there is no rubric {excerpt(row.rubric)}.",
                f"Leave it out, or choose from {', '.join(BENCHMARKS)}.",
            )
        submission = replace(
            submission, rubric=row.rubric, category=row.category, explanation=row.explanation
        )
    return Prediction(row.id or place, submission, row.category or UNCATEGORISED)
