"""Grading rows that belong to no run."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from strategies.prompting import Templates
from workbench.config.dotted import flatten
from workbench.config.overrides import make_settings
from workbench.config.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.files import save_text
from workbench.grading.graders import NEEDS_A_MODEL, grader_named, version_on
from workbench.grading.predictions import Prediction
from workbench.grading.verdict import Submission, Verdict
from workbench.models.chat import CallFailed, Failure
from workbench.models.client import Call, ModelClient
from workbench.models.limiter import CircuitBreaker, CircuitOpen
from workbench.models.pool import ChatModels
from workbench.prompts.catalogue import DEFAULTS

Advance = Callable[[], None]  # called once for each row and grader


@dataclass(frozen=True, slots=True)
class GradeResult:
    verdict: Verdict | None
    reasoning: str | None = None
    error: str | None = None
    score: float | None = None

    @property
    def state(self) -> str:
        return self.verdict.value if self.verdict else "ungraded"


class _Calls:
    """A call log in memory, so that a repeated row is graded once."""

    def __init__(self) -> None:
        self._attempts: dict[str, list[tuple[Failure | None, str]]] = defaultdict(list)

    def record(self, call: Call) -> None:
        self._attempts[call.key].append((call.failure, call.reply.text if call.reply else ""))

    def attempts(self, key: str) -> list[tuple[Failure | None, str]]:
        return list(self._attempts[key])


class BatchGrader:
    """A grader whose model, if it has one, is open and checked."""

    def __init__(
        self, name: str, settings: RunSettings, chats: ChatModels, templates: Templates = DEFAULTS
    ) -> None:
        self.name, self._settings, self._chats, self._calls = name, settings, chats, _Calls()
        self._grader = grader_named(name, templates)
        self.digest = chats.get(self._grader.model, settings.chat)[1].digest if self._grader.model else None

    def version(self, rows: Sequence[Prediction]) -> str:
        return version_on(self._grader, (row.submission for row in rows), self._settings.exam)

    def mark(self, rows: Sequence[Prediction], advance: Advance, workers: int = 1) -> list[GradeResult]:
        """One result for each row. A model that keeps failing leaves the remaining rows ungraded."""
        breaker = CircuitBreaker()

        def grade(row: Prediction) -> GradeResult:
            try:
                if row.blank:  # a model might take it for a refusal
                    return GradeResult(Verdict.WRONG, "The answer is blank.")
                breaker.check()
                return self._ask(row, breaker)
            except CircuitOpen as reason:
                return GradeResult(None, error=f"The grader stopped: {reason}")
            finally:
                advance()

        with ThreadPoolExecutor(workers) as pool:
            # On this thread, Ctrl-C needn't wait for the call in flight.
            return list(pool.map(grade, rows) if workers > 1 else map(grade, rows))

    def _ask(self, row: Prediction, breaker: CircuitBreaker) -> GradeResult:
        try:
            grade = self._grader.grade(row.submission, self._client, self._settings.exam)
        except CallFailed as failed:
            breaker.failed(failed)
            return GradeResult(None, error=f"{failed.failure}: {failed}")
        breaker.succeeded()
        return (
            GradeResult(grade.verdict, grade.reasoning, score=grade.score)
            if grade
            else GradeResult(None, NEEDS_A_MODEL)
        )

    def _client(self, spec: str) -> ModelClient:
        options = self._settings.chat
        model, _ = self._chats.get(spec, options)
        return ModelClient(model, spec, options, self._calls, self._settings.seed, "grade", "grader")


def grading_settings(values: Mapping[str, Any], seed: int = 0) -> RunSettings:
    """A run's settings, of which only those that bear on a grader may be given."""
    for key in flatten(values):
        if not key.startswith("chat.") and key != "exam.grade_tokens":
            raise WorkbenchError(
                f"{key!r} is not a setting of graders.",
                "Use chat.* or exam.grade_tokens; `workbench settings` lists them.",
            )
    return make_settings({"dataset": "", "strategy": "no-memory", "seed": seed, **values})


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Before the grading, which may take hours."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise WorkbenchError(f"--out would overwrite the input {path}.", "Name another file.")
    if (path.exists() and not path.is_file()) or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise WorkbenchError(f"--out {path} is not a file that can be written.", "Name another file.")


def _fields(record: Submission | GradeResult) -> dict[str, Any]:
    """What only some benchmarks have is left out where it is empty."""
    optional = ("options", "rubric", "explanation", "score")
    fields = asdict(record).items()
    return {k: v for k, v in fields if k != "category" and not (k in optional and v in (None, {}))}


def save_marks(path: Path, rows: Sequence[Prediction], marks: Mapping[str, Sequence[GradeResult]]) -> None:
    """As JSON Lines that can be graded again."""
    records = (
        {"id": row.id, "category": row.category, **_fields(row.submission)}
        | {"grades": {grader: _fields(each[position]) for grader, each in marks.items()}}
        for position, row in enumerate(rows)
    )
    save_text(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
