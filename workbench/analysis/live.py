"""What a running run is doing now."""

import os
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from workbench.analysis.scores import Score, Scorecard
from workbench.datasets.dataset import ADVERSARIAL
from workbench.grading.graders import RULES, grade_without_model
from workbench.grading.verdict import Submission
from workbench.journal.answers import latest_answers
from workbench.journal.calls import latest_calls
from workbench.journal.journal import Journal, Row
from workbench.workspace import RunFolder

_PACE_SECONDS = 120


def tokens_a_second(journal: Journal) -> float | None:
    """Reply tokens over the wall clock, for the latest calls that a model really answered."""
    calls = latest_calls(journal, 200)
    ended = [(datetime.fromisoformat(call["at"]).timestamp(), call) for call in calls if not call["cached"]]
    recent = [(end, call) for end, call in ended if end > ended[0][0] - _PACE_SECONDS]
    if not (tokens := sum(call["reply_tokens"] or 0 for _, call in recent)):
        return None
    span = recent[0][0] - min(end - call["seconds"] for end, call in recent)
    return float(tokens / span) if span > 0 else None


class EarlyScores:
    """Grading waits for the last answer. Until then, this is what `rules` is going to say; none is stored."""

    def __init__(self) -> None:
        self._verdicts: dict[Submission, str] = {}

    def read(self, journal: Journal) -> Scorecard:
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for row in latest_answers(journal, RULES):
            counts[row["category"]][self._verdict(row) if row["status"] == "answered" else "errors"] += 1
        names = sorted(counts, key=lambda name: (name == ADVERSARIAL, name))
        return Scorecard({name: Score(**counts[name]) for name in names})

    def _verdict(self, row: Row) -> str:
        submission = Submission.of(row | {"text": row["question"]})
        if submission not in self._verdicts:
            grade = grade_without_model(submission)
            self._verdicts[submission] = grade.verdict.value if grade else "ungraded"
        return self._verdicts[submission]


@dataclass(frozen=True, slots=True)
class GpuMemory:
    used: float  # GiB, by all processes on all of this machine's cards
    total: float


def gpu_memory() -> GpuMemory | None:
    """None without an NVIDIA card that can say."""
    query = ["nvidia-smi", "--query-gpu=memory.used,memory.total", "--format=csv,noheader,nounits"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=3, check=True).stdout
        used, total = zip(*(map(float, line.split(",")) for line in answer.splitlines()), strict=True)
    except (OSError, subprocess.SubprocessError, ValueError):
        return None
    return GpuMemory(sum(used) / 1024, sum(total) / 1024)


def log_tails(folder: RunFolder, lines: int) -> dict[str, list[str]]:
    """The end of each log that has anything in it, by the file's name."""
    return {path.name: tail[-lines:] for path in (folder.log, folder.output) if (tail := _tail(path))}


def _tail(path: Path, size: int = 64_000) -> list[str]:
    try:
        with path.open("rb") as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            return file.read().decode(errors="replace").splitlines()[bool(start) :]
    except OSError:
        return []
