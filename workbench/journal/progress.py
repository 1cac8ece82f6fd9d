"""How far a run has come, and how long the rest may take."""

from dataclasses import dataclass

from workbench.config.phases import Phase
from workbench.journal.journal import Journal
from workbench.journal.steps import count_done

_RECENT_STEPS = 200


@dataclass(frozen=True, slots=True)
class PhaseProgress:
    done: int
    total: int
    seconds_left: float | None  # None until the phase has a step to go by


def read_progress(journal: Journal) -> dict[Phase, PhaseProgress]:
    """The phases that this run has. Their pace comes from recent steps, also from before a resume."""
    progress = {}
    for phase, total in journal.meta.plan.items():
        done = count_done(journal, phase)
        if done >= total:
            left: float | None = 0.0
        else:  # with the +, SQLite reads back from the end instead of sorting the whole phase
            recent = "SELECT seconds FROM steps WHERE +phase = ? ORDER BY rowid DESC LIMIT ?"
            pace = journal.value(f"SELECT avg(seconds) FROM ({recent})", phase, min(done, _RECENT_STEPS))
            left = pace and pace * (total - done)
        if total:
            progress[Phase(phase)] = PhaseProgress(done, max(done, total), left)
    return progress
