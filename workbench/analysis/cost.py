"""A run's cost in calls, tokens and time."""

from dataclasses import dataclass

import numpy as np

from workbench.config.phases import Phase
from workbench.journal.answers import retrieval_seconds
from workbench.journal.calls import OK, call_totals, mean_context_tokens
from workbench.journal.journal import Journal, Row
from workbench.journal.steps import phase_seconds

STAGES = ("learning", "answering", "grading")


@dataclass(frozen=True, slots=True)
class Spending:
    calls: int  # every attempt, failed and cached ones too
    failed: int
    cached: int  # answered from the reply cache: their tokens count, but they took no time
    prompt_tokens: int
    reply_tokens: int
    uncounted: int  # good calls whose server reported no tokens
    seconds: float


@dataclass(frozen=True, slots=True)
class Cost:
    stages: dict[str, Spending]
    learnt_in: str | None  # the run that paid for the memories, if it is not this one
    context_tokens: float | None  # in the reader's prompt, a question
    retrieval_p50: float | None  # seconds, over the exam's questions
    retrieval_p95: float | None


def read_cost(journal: Journal) -> Cost:
    calls, steps, recalls = call_totals(journal), phase_seconds(journal), retrieval_seconds(journal)
    p50, p95 = np.quantile(recalls, (0.5, 0.95)).tolist() if recalls else (None, None)
    return Cost(
        {stage: _spending(_within(stage, calls), _within(stage, steps)) for stage in STAGES},
        journal.meta.reexam_of,
        mean_context_tokens(journal),
        p50,
        p95,
    )


def _within(stage: str, rows: list[Row]) -> list[Row]:
    """All that comes before the exam is learning."""
    stages = {Phase.ANSWER: "answering", Phase.GRADE: "grading"}
    return [row for row in rows if stages.get(row["phase"], "learning") == stage]


def _spending(calls: list[Row], steps: list[Row]) -> Spending:
    good = [row for row in calls if row["status"] == OK]
    return Spending(
        calls=_total(calls, "calls"),
        failed=_total(calls, "calls") - _total(good, "calls"),
        cached=sum(row["calls"] for row in calls if row["cached"]),
        prompt_tokens=_total(calls, "prompt_tokens"),
        reply_tokens=_total(calls, "reply_tokens"),
        uncounted=_total(good, "calls") - _total(good, "counted"),
        seconds=sum(row["seconds"] for row in steps),
    )


def _total(rows: list[Row], column: str) -> int:
    return int(sum(row[column] for row in rows))
