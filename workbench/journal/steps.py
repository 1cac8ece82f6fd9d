"""The units of progress. A step's effects and its mark commit together, so it is done once or not at all."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from workbench.config.phases import Phase
from workbench.journal.journal import Journal, Row, wall_clock


@dataclass(frozen=True, slots=True)
class Step:
    phase: Phase
    conversation: str
    name: str  # unique within the phase
    started: float = field(default_factory=time.perf_counter)

    @property
    def key(self) -> str:
        return f"{self.phase}:{self.name}"


def turn_of(key: str) -> int:
    """How many turns of its conversation had been learnt once this learning step was."""
    return int(key.rpartition("/")[2])


def is_done(journal: Journal, step: Step) -> bool:
    return bool(journal.rows("SELECT 1 FROM steps WHERE key = ?", step.key))


def count_done(journal: Journal, phase: Phase) -> int:
    return int(journal.value("SELECT count(*) FROM steps WHERE phase = ?", phase))


def phase_seconds(journal: Journal) -> list[Row]:
    return journal.rows("SELECT phase, total(seconds) AS seconds FROM steps GROUP BY phase")


@contextmanager
def finishing(journal: Journal, step: Step) -> Iterator[None]:
    """Write a step's effects inside this block."""
    with journal.atomic():
        yield
        seconds = time.perf_counter() - step.started
        # Steps overlap. Each is charged the time since the last one ended, so they sum to the time taken.
        for previous in journal.column("SELECT at FROM steps ORDER BY rowid DESC LIMIT 1"):
            seconds = max(0, min(seconds, time.time() - datetime.fromisoformat(previous).timestamp()))
        mark = {"key": step.key, "phase": step.phase, "conversation": step.conversation, "seconds": seconds}
        journal.put("steps", [mark | {"at": wall_clock()}])
