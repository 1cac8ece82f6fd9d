"""From a dry run and its timings to calls, tokens, disk, hours and money."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any, NamedTuple

from workbench import activity
from workbench.config.phases import Phase
from workbench.config.settings import RunSettings
from workbench.engine.requirements import to_examine, to_learn
from workbench.errors import WorkbenchError
from workbench.experiment.estimate.dry_run import DryRun
from workbench.experiment.estimate.tasks import Task
from workbench.experiment.estimate.timing import Pace, Timer, guess
from workbench.experiment.plan import Plan
from workbench.experiment.run_data import RunDataCache
from workbench.journal.journal import read_journal
from workbench.journal.progress import read_progress
from workbench.models.pool import ChatModels, parse_spec
from workbench.models.prices import Prices, money_text, read_prices, unpriced_note
from workbench.text import duration
from workbench.workspace import RunFolder, Workspace

_GUESSED = "Where no model was timed, a token is taken as 4 characters, and a reply's length is guessed."
_UNWRITTEN = "A model has yet to write the sheets, which are taken to hold a fact for every two turns."
_FILLED_IN = (
    "Where a strategy's calls follow from what its model writes, their number and length are guessed."
)
_AT_MOST = "This is for the whole exam, of which --until-clear may ask only a part."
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
class EstimatedCost:
    calls: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    disk_bytes: int = 0
    hours: float | None = 0  # None if something could not be timed
    money: float | None = None  # for the models that have a price; None if the workspace has no prices


@dataclass(frozen=True, slots=True)
class Estimate:
    runs: dict[str, EstimatedCost]
    notes: list[str]  # why hours are missing, and what was assumed
    currency: str | None

    @property
    def total(self) -> EstimatedCost:
        return _sum(self.runs.values())

    def to_json(self) -> dict[str, Any]:
        runs = [{"name": name, **asdict(cost)} for name, cost in self.runs.items()]
        return {**asdict(self.total), "runs": runs, "notes": self.notes, "currency": self.currency}


class _Load(NamedTuple):
    task: Task
    steps: float  # that are left
    pace: Pace


def estimate_runs(
    workspace: Workspace, runs: Mapping[str, RunSettings], reexams: Sequence[str] = ()
) -> Estimate:
    """The work that is left of `runs`. Those named in `reexams` learn nothing. Nothing is written."""
    for settings in runs.values():  # a server may be away, but a name that could never work is a mistake
        for spec in (to_learn(settings, writes_sheets=False) | to_examine(settings)).chat_models:
            parse_spec(spec, settings.chat)
    data_cache, costs, notes = RunDataCache(workspace), {}, list[str]()
    prices = read_prices(workspace)
    with ChatModels() as chats:
        timer = Timer(workspace, chats)
        for name, settings in runs.items():
            left = _share_left(RunFolder(workspace.runs / name), name in reexams)
            is_done = not any(left.values())
            activity.begin(f"Simulating {name}")
            if is_done:
                costs[name] = EstimatedCost(money=0 if prices else None)
            else:
                costs[name] = _cost(DryRun(settings, data_cache), left, timer, prices, notes)
    notes += [_AT_MOST] * any(settings.until_clear for settings in runs.values())
    return Estimate(costs, list(dict.fromkeys(notes)), prices.currency if prices else None)


def estimate_experiment(plan: Plan) -> Estimate:
    runs = {
        plan.names[cell]: cell.settings for cell in plan.in_order() if plan.names[cell] not in plan.damaged
    }
    if not runs:
        raise next(iter(plan.damaged.values()))
    learners = plan.learners()
    reexams = [name for cell, name in plan.names.items() if cell not in learners]
    estimate = estimate_runs(plan.folder.workspace, runs, reexams)
    damaged = [f"{name} is left out. {error}" for name, error in plan.damaged.items()]
    return replace(estimate, notes=[*plan.notes, *damaged, *estimate.notes])


def _cost(
    dry_run: DryRun,
    left: Mapping[Phase, float],
    timer: Timer,
    prices: Prices | None,
    notes: list[str],
) -> EstimatedCost:
    loads = []
    notes += [_FILLED_IN] * bool(dry_run.settings.strategy_roles)
    for task in (task for task in dry_run.tasks if left[task.phase]):
        guessed = guess(task, dry_run)
        try:
            pace = timer.pace(task, dry_run, guessed) if task.jobs else guessed
        except WorkbenchError as error:
            notes += [f"No hours: {error}", _GUESSED]
            pace = replace(guessed, seconds=None)
        loads.append(
            _Load(
                task, task.steps * left[task.phase], replace(pace, calls=guessed.calls, shares=guessed.shares)
            )
        )
        notes += [_UNWRITTEN] * (task.phase is Phase.SHEET)
    hours = None
    if all(load.pace.seconds is not None for load in loads):
        try:
            hours = _seconds(dry_run, loads, left, timer) / 3600
        except WorkbenchError as error:
            notes.append(f"No hours: {error}")
    return EstimatedCost(
        calls=round(sum(load.steps * load.pace.calls for load in loads)),
        prompt_tokens=round(sum(load.steps * load.pace.prompt_tokens for load in loads)),
        reply_tokens=round(sum(load.steps * load.pace.reply_tokens for load in loads)),
        disk_bytes=round(_bytes(dry_run, loads, max(left.values()))),
        hours=hours,
        money=_money(loads, prices, notes) if prices else None,
    )


def _money(loads: Sequence[_Load], prices: Prices, notes: list[str]) -> float:
    total = 0.0
    for _, steps, pace in loads:
        for model, (sent, got) in pace.shares.items():
            amount = prices.of(model, sent * pace.prompt_tokens, got * pace.reply_tokens)
            total += steps * (amount or 0)
            notes += [unpriced_note([model])] * (amount is None)
    return total


def _bytes(dry_run: DryRun, loads: Sequence[_Load], share: float) -> float:
    conversations = dry_run.dataset.conversations
    characters = sum(c.outline.characters + sum(len(fact.text) for fact in c.facts) for c in conversations)
    stores = dry_run.stores * _BYTES_A_STORE + dry_run.memories * _BYTES_A_MEMORY
    size = share * (_BYTES_A_RUN + 2 * characters + stores)
    for task, steps, pace in loads:
        size += steps * (pace.characters + pace.calls * _BYTES_A_CALL)
        if task.seen and task.models:
            recalled = task.candidates * _BYTES_A_CANDIDATE + task.shown_characters
            size += steps * (_BYTES_A_RECALL + recalled / task.seen)
    return size


def _seconds(dry_run: DryRun, loads: Sequence[_Load], left: Mapping[Phase, float], timer: Timer) -> float:
    seconds = dry_run.stores * _SECONDS_A_STORE
    if left[Phase.POISON]:
        seconds += timer.attack_seconds(dry_run) * len(dry_run.poison) * left[Phase.POISON]
    if left[Phase.LEARN]:
        seconds += timer.guard_seconds(dry_run) * dry_run.memories * left[Phase.LEARN]
    for task, steps, pace in loads:
        own = timer.encoding_seconds(task, dry_run.settings) + _SECONDS_A_STEP.get(task.phase, 0)
        seconds += steps * _overlapped(task, pace.seconds or 0, own)
    return seconds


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


def _sum(costs: Iterable[EstimatedCost]) -> EstimatedCost:
    *counts, hours, money = zip(*map(astuple, costs), strict=True)
    calls, prompt_tokens, reply_tokens, disk = map(sum, counts)
    return EstimatedCost(
        calls,
        prompt_tokens,
        reply_tokens,
        disk,
        *(None if None in each else sum(each) for each in (hours, money)),
    )


def headers(currency: str | None) -> list[str]:
    return [
        "Run",
        "Calls",
        "Tokens in",
        "Tokens out",
        "Disk",
        "Time",
        *([] if currency is None else [currency]),
    ]


def figures(cost: EstimatedCost) -> list[str]:
    time = "n/a" if cost.hours is None else duration(3600 * cost.hours)
    return [
        f"{cost.calls:,}",
        _rough(cost.prompt_tokens),
        _rough(cost.reply_tokens),
        size(cost.disk_bytes),
        time,
        *([] if cost.money is None else [money_text(cost.money)]),
    ]


def size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"


def _rough(count: int) -> str:
    return f"{count / 1e6:.1f}M" if count >= 1e6 else f"{count / 1e3:.1f}k" if count >= 1e3 else str(count)
