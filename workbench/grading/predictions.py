"""Reading other people's predictions: rows of question, gold and answer, or Memobase's results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from workbench.benchmarks.registry import BENCHMARKS
from workbench.datasets.dataset import UNCATEGORISED
from workbench.datasets.formats.fields import Answer, Text
from workbench.datasets.formats.locomo import CATEGORIES
from workbench.datasets.rubrics import GROUPMEMBENCH
from workbench.errors import WorkbenchError
from workbench.files import JsonLines, describe_invalid, read_json_or_lines
from workbench.grading.options import option_meant
from workbench.grading.verdict import Submission
from workbench.text import counted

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


_Gold = Annotated[Answer | None, BeforeValidator(_whole)]  # a blank one is a slip, not "no answer exists"
_Optional = Annotated[Answer | None, BeforeValidator(_blank_as_null)]


class _Row(BaseModel):
    question: Text
    gold: _Gold
    answer: _Optional
    id: _Optional = None
    category: _Optional = None
    trap: _Optional = None
    # Other tools use these keys for things of their own, so what doesn't fit is passed over, with a warning.
    options: Any = None
    rubric: Any = None
    explanation: Any = None

    def submission(self) -> Submission:
        plain = Submission(self.question, self.gold, self.answer or "", self.trap, self._choices())
        if (rubric := str(self.rubric).strip().lower()) not in BENCHMARKS:
            return plain
        why = self.explanation if isinstance(self.explanation, str) else None
        return replace(plain, rubric=rubric, category=self.category, explanation=why)

    def _choices(self) -> dict[str, str]:
        given = (
            dict(zip(ascii_uppercase, self.options, strict=False))
            if isinstance(self.options, list)
            else self.options
        )
        options = {str(key): str(text) for key, text in given.items()} if isinstance(given, dict) else {}
        return options if all(len(key) == 1 for key in options) and option_meant(self.gold, options) else {}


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


class _GroupMemBenchRow(_Row):
    """As `export --groupmembench` writes it."""

    question: Text = Field(alias="query")
    answer: _Optional = Field(alias="agent_answer")
    rubric: Any = GROUPMEMBENCH


def _layout(keys: set[str]) -> type[_Row]:
    if "agent_answer" in keys and "question" not in keys:
        return _GroupMemBenchRow
    return _MemobaseRow if "response" in keys and "gold" not in keys else _Row


def read_predictions(path: Path) -> Predictions:
    found = list(_rows(path))
    if not found:
        raise WorkbenchError(f"{path} holds no predictions.", _LAYOUT)
    # `answer` means opposite things in two of the layouts, so one file has one layout.
    layout = _layout({key for _, row in found if isinstance(row, dict) for key in row})
    read = [(place, _validated(path, place, row, layout)) for place, row in found]
    rows = [
        Prediction(row.id or place, row.submission(), row.category or UNCATEGORISED) for place, row in read
    ]
    warnings = list(_passed_over(read, rows))
    if not {row.category for row in rows} <= _LOCOMO_NAMES.keys():
        return Predictions(rows, warnings)
    numbers = sorted({row.category for row in rows})
    meanings = ", ".join(f"{number} is {_LOCOMO_NAMES[number]}" for number in numbers)
    return Predictions(
        [replace(row, category=_LOCOMO_NAMES[row.category]) for row in rows],
        [
            *warnings,
            f"The categories are read as LoCoMo's ids: {meanings}. The mem0 harness misnames 1, 3 and 4.",
        ],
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


def _validated(path: Path, place: str, value: Any, layout: type[_Row]) -> _Row:
    try:
        return layout.model_validate(value)
    except ValidationError as error:
        fault = describe_invalid(error).replace("The top level", "The row", 1)
        raise WorkbenchError(f"{path}, {place}: {fault}", _LAYOUT) from error


def _passed_over(read: list[tuple[str, _Row]], rows: list[Prediction]) -> Iterator[str]:
    requirements = {
        "options": "the gold is not one of them",
        "rubric": f"it is none of {', '.join(BENCHMARKS)}",
    }
    for key, why in requirements.items():
        if places := [
            place
            for (place, given), row in zip(read, rows, strict=True)
            if getattr(given, key) and not getattr(row.submission, key)
        ]:
            yield f"`{key}` is ignored in {counted(len(places), 'row')}, such as {places[0]}: {why}."
