"""From a rehearsal and its timings to calls, tokens, disk and hours."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from functools import cache, partial
from typing import Any, TypeVar

from workbench.analysis.progress import read_progress
from workbench.datasets.load import load_dataset
from workbench.engine.models import ChatModels
from workbench.engine.queue import is_busy
from workbench.engine.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.experiment.estimate.rehearsal import Rehearsal, Task
from workbench.experiment.estimate.timing import Pace, Timer, guess
from workbench.experiment.plan import Plan
from workbench.journal.journal import read_journal
from workbench.journal.steps import Phase
from workbench.workspace import RunFolder, Workspace

T = TypeVar("T")

# What journals and Chroma folders were measured to take, besides the text in them.
_BYTES_A_RUN = 170_000
_BYTES_A_STORE = 400_000
_BYTES_A_MEMORY = 10_000
_BYTES_A_CALL = 900
_BYTES_A_CANDIDATE = 85
_BYTES_A_RECALL = 1_800
# The workbench's own work, as measured on two CPU cores. Beside any real model it hardly counts.
_SECONDS_A_STORE = 0.3
_SECONDS_A_STEP = {Phase.LEARN: 0.03, Phase.ANSWER: 0.003, Phase.GRADE: 0.001}


@dataclass(frozen=True, slots=True)
class Cost:
    calls: int
    prompt_tokens: int
    reply_tokens: int
    disk_bytes: int
    hours: float | None  # None if something could not be timed


@dataclass(frozen=True, slots=True)
class Estimate:
    runs: dict[str, Cost]
    notes: list[str]  # why hours are missing, and what was assumed

    @property
    def total(self) -> Cost:
        return _sum(self.runs.values())

    def to_json(self) -> dict[str, Any]:
        runs = [{"name": name, **asdict(cost)} for name, cost in self.runs.items()]
        return {**asdict(self.total), "runs": runs, "notes": self.notes}


def estimate_runs(
    workspace: Workspace,
    runs: Mapping[str, RunSettings],
    tell: Callable[[str], None] = lambda _: None,
    reexams: Sequence[str] = (),
) -> Estimate:
    """The work that is left of `runs`. Those named in `reexams` learn nothing. Nothing is written."""
    load = cache(partial(load_dataset, data_dir=workspace.data))
    with ChatModels() as chats:
        estimator, costs = _Estimator(Timer(workspace, chats, tell), {}), {}
        for name, settings in runs.items():
            left = _share_left(RunFolder(workspace.runs / name), name in reexams)
            if any(left.values()):
                costs[name] = estimator.cost(Rehearsal(settings, load(settings.dataset), workspace), left)
            else:
                costs[name] = Cost(0, 0, 0, 0, 0)
    return Estimate(costs, list(estimator.notes))


def estimate_experiment(plan: Plan, tell: Callable[[str], None] = lambda _: None) -> Estimate:
    runs = {plan.names[cell]: cell.settings for cell in plan.in_order()}
    reexams = [name for cell, name in plan.names.items() if cell.source]
    estimate = estimate_runs(plan.folder.workspace, runs, tell, reexams)
    return Estimate(estimate.runs, [*plan.notes, *estimate.notes])


@dataclass(frozen=True)
class _Estimator:
    timer: Timer
    notes: dict[str, None]

    def cost(self, rehearsal: Rehearsal, left: Mapping[Phase, float]) -> Cost:
        if rehearsal.unwritten and left[Phase.LEARN]:
            self.notes["A model is to write sheets, which are taken to hold a fact for every two turns."] = (
                None
            )
        dataset = rehearsal.dataset
        texts = (each.text for c in dataset.conversations for each in (*c.turns, *c.facts))
        stores = rehearsal.stores * _BYTES_A_STORE + rehearsal.memories * _BYTES_A_MEMORY
        disk = (_BYTES_A_RUN + 2 * sum(map(len, texts)) + stores) * max(left.values())
        guarding = self._timed(partial(self.timer.guard_seconds, rehearsal)) if left[Phase.LEARN] else 0
        seconds = guarding and guarding * rehearsal.memories * left[Phase.LEARN]
        hours = None if seconds is None else (seconds + rehearsal.stores * _SECONDS_A_STORE) / 3600
        tasks = [
            self._task(task, rehearsal, left[task.phase]) for task in rehearsal.tasks() if left[task.phase]
        ]
        return _sum([Cost(0, 0, 0, round(disk), hours), *tasks])

    def _task(self, task: Task, rehearsal: Rehearsal, share: float) -> Cost:
        guessed, steps = guess(task, rehearsal), task.steps * share
        timed = self._timed(partial(self.timer.pace, task, rehearsal, guessed)) if task.jobs else Pace()
        if not timed:
            self.notes[
                "Where no model was timed, a token is taken as 4 characters, and replies are guessed."
            ] = None
        pace, hours = timed or guessed, None
        encoding = timed and self._timed(partial(self.timer.encoding_seconds, task, rehearsal.settings))
        if isinstance(encoding, int | float):
            hours = (
                steps * _overlapped(task, pace.seconds, encoding + _SECONDS_A_STEP.get(task.phase, 0)) / 3600
            )
        size = pace.characters + guessed.calls * _BYTES_A_CALL
        if task.seen and task.models:
            recalled = task.candidates * _BYTES_A_CANDIDATE + task.shown_characters
            size += _BYTES_A_RECALL + recalled / task.seen
        counts = (guessed.calls, pace.prompt_tokens, pace.reply_tokens, size)
        calls, prompt_tokens, reply_tokens, disk = (round(steps * each) for each in counts)
        return Cost(calls, prompt_tokens, reply_tokens, disk, hours)

    def _timed(self, timing: Callable[[], T]) -> T | None:
        try:
            if is_busy(self.timer.workspace):
                raise WorkbenchError("Another run is using the GPU.", "Ask again when it has finished.")
            return timing()
        except WorkbenchError as error:
            self.notes[f"No hours: {error}"] = None
            return None


def _overlapped(task: Task, model: float, own: float) -> float:
    """A step's seconds. While one lane waits for a server, the others get on with their own work."""
    if not task.models or any(spec.startswith("hf:") for spec in task.models):
        return model + own
    return max(own, model + own / task.lanes)


def _share_left(run: RunFolder, is_reexam: bool) -> dict[Phase, float]:
    if not run.journal.is_file():
        return {phase: float(not is_reexam or phase in (Phase.ANSWER, Phase.GRADE)) for phase in Phase}
    with read_journal(run.journal) as journal:
        progress = read_progress(journal)
    return dict.fromkeys(Phase, 0.0) | {phase: 1 - p.done / p.total for phase, p in progress.items()}


def _sum(costs: Iterable[Cost]) -> Cost:
    *counts, hours = zip(*map(astuple, costs), strict=True)
    calls, prompt_tokens, reply_tokens, disk = map(sum, counts)
    return Cost(calls, prompt_tokens, reply_tokens, disk, None if None in hours else sum(hours))
