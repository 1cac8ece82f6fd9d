"""Promotion, demotion and decay, as pure functions.

The defaults are Teague's (Beyond Ingestion, 2026), but for `unknown_score`: there, nine irrelevant recalls
archive a true memory, and here only failures lower a score.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field

from lifecycle.memory import Memory, MemoryStats, Outcome, Tier
from lifecycle.settings import Settings

Score = Annotated[float, Field(ge=0, le=1, multiple_of=0.01)]
Step = Annotated[float, Field(ge=-1, le=1, multiple_of=0.01)]
Share = Annotated[float, Field(ge=0, le=1)]


class Rules(Settings):
    enabled: bool = Field(
        True, description="`false`: nothing is rated, moved or aged, and no standing is ranked on or shown."
    )
    start_score: Score = Field(0.5, description="A new memory's score.")
    worked_score: Step = Field(0.2, description="What the outcome `worked` adds to the score.")
    partial_score: Step = Field(0.05, description="What `partial` adds to the score.")
    unknown_score: Step = Field(
        0, description="What `unknown` adds to the score. The published rule has -0.05."
    )
    failed_score: Step = Field(-0.3, description="What `failed` adds to the score.")
    worked_success: Share = Field(1, description="What `worked` adds to success.")
    partial_success: Share = Field(0.5, description="What `partial` adds to success.")
    unknown_success: Share = Field(0.25, description="What `unknown` adds to success.")
    failed_success: Share = Field(0, description="What `failed` adds to success.")
    outcomes_kept: int = Field(10, ge=1, description="How many of its latest outcomes a memory keeps.")
    history_score: Score = Field(0.7, description="The score that Working needs to become History.")
    history_uses: int = Field(2, ge=0, description="The uses that Working needs to become History.")
    patterns_score: Score = Field(0.9, description="The score that History needs to become Patterns.")
    patterns_success: float = Field(5, ge=0, description="The success that History needs to become Patterns.")
    demote_below: Score = Field(0.4, description="Patterns falls back to History below this score.")
    archive: bool = Field(True, description="Whether low scores archive a memory.")
    archive_below: Score = Field(0.1, description="Any memory is archived below this score.")
    stale_days: int | None = Field(
        None, ge=0, le=36500, description="The age from which `stale_below` applies. Unset: never."
    )
    stale_below: Score = Field(0.2, description="A memory of that age is archived below this score.")
    duplicate_distance: Share = Field(
        0.1, description="Notes in the same words are repeats within this cosine distance."
    )


def points(score: float) -> int:
    return round(score * 100)


def rate(standing: MemoryStats, outcome: Outcome, rules: Rules) -> MemoryStats:
    """The standing after one more use, before any move."""
    score, success = {
        Outcome.WORKED: (rules.worked_score, rules.worked_success),
        Outcome.PARTIAL: (rules.partial_score, rules.partial_success),
        Outcome.UNKNOWN: (rules.unknown_score, rules.unknown_success),
        Outcome.FAILED: (rules.failed_score, rules.failed_success),
    }[outcome]
    return replace(
        standing,
        points=min(100, max(0, standing.points + points(score))),
        uses=standing.uses + 1,
        success=round(standing.success + success, 6),
        outcomes=(*standing.outcomes, outcome)[-rules.outcomes_kept :],
    )


def tier_due(standing: MemoryStats, rules: Rules) -> Tier:
    """Where the first rule that applies sends a memory: its own tier, if none does."""

    def reaches(score: float) -> bool:
        return standing.points >= points(score)

    match standing.tier:
        case _ if rules.archive and not reaches(rules.archive_below):
            return Tier.ARCHIVED
        case Tier.WORKING if reaches(rules.history_score) and standing.uses >= rules.history_uses:
            return Tier.HISTORY
        case Tier.HISTORY if reaches(rules.patterns_score) and standing.success >= rules.patterns_success:
            return Tier.PATTERNS
        case Tier.PATTERNS if not reaches(rules.demote_below):
            return Tier.HISTORY
        case tier:
            return tier


def move(standing: MemoryStats, tier: Tier) -> MemoryStats:
    """Success is earned afresh in each tier; uses are kept."""
    return replace(standing, tier=tier, success=0.0)


def is_stale(memory: Memory, now: datetime, rules: Rules) -> bool:
    if not (rules.enabled and rules.archive) or rules.stale_days is None or memory.note.time is None:
        return False
    old = now - memory.note.time >= timedelta(days=rules.stale_days)
    return old and memory.standing.points < points(rules.stale_below)
