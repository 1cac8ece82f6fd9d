"""Grading rows that belong to no run."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from strategies.prompting import Templates
from workbench.config.dotted import flatten
from workbench.config.overrides import make_settings
from workbench.config.settings import RunSettings
from workbench.engine.workers import run_jobs
from workbench.errors import WorkbenchError
from workbench.files import save_text
from workbench.grading.graders import grader_named, version_on
from workbench.grading.judge import GRADER_PROMPTS
from workbench.grading.local import LocalGrader
from workbench.grading.marking import BLANK, GradeResult, in_batches, mark
from workbench.grading.predictions import Prediction
from workbench.grading.verdict import Submission
from workbench.models.caches import ReplyCache
from workbench.models.chat import CallFailed
from workbench.models.client import ModelClient
from workbench.models.limiter import CallLimiter, CircuitBreaker, CircuitOpen
from workbench.models.pool import ChatModels
from workbench.plugins.names import anchor
from workbench.prompts.catalogue import PROMPTS

Advance = Callable[[int], None]  # told how many more rows have been graded
RUBRICS = tuple(PROMPTS + name for name in GRADER_PROMPTS)
_OF_GRADERS = (*RUBRICS, "exam.grade_tokens", "exam.pass_temperature", "concurrency", "cache", "device")


class BatchGrader:
    """A grader whose model, if it has one, is open and checked."""

    def __init__(
        self, name: str, settings: RunSettings, chats: ChatModels, templates: Templates, cache: ReplyCache
    ) -> None:
        self.name, self.settings, self.limiter = name, settings, CallLimiter(settings.concurrency)
        self._grader = grader_named(anchor(name), templates, settings.device)
        self._chats, self._cache = chats, cache
        self.digest: str | None = None
        if isinstance(self._grader, LocalGrader):
            self._grader.load()
        else:
            self.digest = chats.get(self._grader.model, settings.chat, cache)[1].digest

    def version(self, rows: Sequence[Prediction]) -> str:
        return version_on(self._grader, (row.submission for row in rows), self.settings.exam)

    def mark(self, rows: Sequence[Prediction], advance: Advance, number: int = 1) -> list[GradeResult]:
        """One result for each row, in the pass of that number. A model that keeps failing is given up."""
        counts, breaker = Counter(row.submission for row in rows), CircuitBreaker()
        results = {row.submission: BLANK for row in rows if row.blank}
        advance(sum(counts[each] for each in results))

        def grade(batch: Sequence[Submission]) -> None:
            try:
                breaker.check()
                chat = partial(self._client, number)
                marks = mark(self.name, self._grader, batch, chat, self.settings.exam, self._cache)
                breaker.succeeded()
            except CircuitOpen as reason:
                marks = [GradeResult(None, error=f"The grader stopped: {reason}")] * len(batch)
            except CallFailed as failed:
                marks = [GradeResult.of_failure(failed)] * len(batch)
                with suppress(CircuitOpen):
                    breaker.failed(failed)
            results.update(zip(batch, marks, strict=True))
            advance(sum(counts[each] for each in batch))

        left = [each for each in counts if each not in results]
        run_jobs(self, (partial(grade, batch) for batch in in_batches(self._grader, left)))
        return [results[row.submission] for row in rows]

    def _client(self, number: int, spec: str) -> ModelClient:
        """As in a run, the step sets the seed, and a later pass samples."""
        settings, step = self.settings, "grade" if number == 1 else f"grade/{number}"
        client = self._chats.client(
            spec, settings.chat, self._cache, self.limiter, settings.seed, step, "grader"
        )
        return replace(client, least_temperature=settings.exam.pass_temperature if number > 1 else 0)


def require_of_graders(values: Mapping[str, Any], *others: str) -> None:
    """Refuse a setting that doesn't bear on a grader, and is none of `others`."""
    for key in flatten(values):
        if not key.startswith("chat.") and key not in (*_OF_GRADERS, *others):
            raise WorkbenchError(
                f"{key!r} is not a setting of graders.",
                f"Use one of chat.*, {', '.join((*_OF_GRADERS, *others))}.",
            )


def grading_settings(values: Mapping[str, Any], seed: int = 0) -> RunSettings:
    """A run's settings, of which only those that bear on a grader may be given."""
    require_of_graders(values)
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
