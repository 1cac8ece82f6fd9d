"""Putting sampled steps through models and encoders, and timing them."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import count, cycle, islice
from random import Random
from typing import Any

from lifecycle.store import MemoryStore
from workbench import activity
from workbench.config.phases import Phase
from workbench.config.settings import RunSettings
from workbench.engine.attack import admission_test
from workbench.engine.learn import defence_for
from workbench.engine.process import is_busy
from workbench.errors import WorkbenchError
from workbench.experiment.estimate.dry_run import DryRun
from workbench.experiment.estimate.fakes import Batches, FakeModel, characters
from workbench.experiment.estimate.tasks import Job, SampleModels, Task
from workbench.grading.local import LocalGrader
from workbench.grading.verdict import Submission
from workbench.learning.feed import Exchange
from workbench.memory.encoders import Encoders
from workbench.models.chat import CallFailed, ChatModel, Request
from workbench.models.client import Calls, ModelClient
from workbench.models.entailment import load_entailment
from workbench.models.limiter import CallLimiter
from workbench.models.pool import ChatModels
from workbench.poison.attacker import adapt
from workbench.poison.make import by_rules
from workbench.text import CHARACTERS_PER_TOKEN
from workbench.workspace import Workspace

_MODEL_SECONDS = 8  # after which no further step of a task is begun
_ENCODER_SECONDS = 1
_ROUNDS = 3
_ALIKE = 1.3  # tasks share a timing if their prompts are within this factor in length
_GUARDED = 6  # memories
_ATTACKED = 8  # false memories


@dataclass(frozen=True, slots=True)
class Pace:
    """The mean step of a task."""

    calls: float = 0
    prompt_tokens: float = 0
    reply_tokens: float = 0
    characters: float = 0  # sent and received
    seconds: float | None = 0  # of wall clock, with all lanes busy; None if it could not be timed
    shares: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # of tokens, by model


def guess(task: Task, dry_run: DryRun, jobs: Sequence[Job] = ()) -> Pace:
    """Without a model. The calls are exact, and so are the prompts, except where they quote a reply."""
    if not (jobs := jobs or task.jobs):
        return Pace()
    fake = FakeModel(" ".join(turn.text for turn in dry_run.dataset.conversations[0].turns[:20]) + ".")
    said = fake.complete(Request("", "", dry_run.settings.dialogue.message_tokens)).text
    calls = Calls()
    once = dry_run.settings.chat.model_copy(update={"attempts": 1})  # its replies need not be valid
    sample_models = _company(
        lambda _: fake, dry_run.settings.model_copy(update={"chat": once}), calls, CallLimiter()
    )
    sample_models.exchange = Exchange("", said, said, said)
    for job in jobs:
        with suppress(CallFailed):
            job(sample_models)
    return _pace(calls, len(jobs), 0)


@dataclass
class Timer:
    """Remembers its timings, so that an experiment's like tasks are timed once."""

    workspace: Workspace
    chats: ChatModels
    _paces: dict[str, list[tuple[Pace, Pace | WorkbenchError]]] = field(default_factory=dict)
    _rates: dict[tuple[Any, ...], float] = field(default_factory=dict)

    def pace(self, task: Task, dry_run: DryRun, guessed: Pace) -> Pace:
        """The real models' pace. Raises WorkbenchError if they can't be timed."""
        settings = dry_run.settings
        shaping: list[object] = [settings.dialogue] if task.phase is Phase.LEARN else []
        if settings.strategy_roles and task.phase in (Phase.LEARN, Phase.ANSWER):
            shaping += [settings.strategy, settings.options]
        known = self._paces.setdefault(
            repr((task.phase, task.models, task.lanes, settings.chat, shaping)), []
        )
        alike = (e for e in known if 1 / _ALIKE < guessed.prompt_tokens / e[0].prompt_tokens < _ALIKE)
        if not (found := next(alike, None)):
            try:
                found = guessed, self._time(task, dry_run, guessed)
            except WorkbenchError as error:
                found = guessed, error
            known.append(found)
        basis, timed = found
        if isinstance(timed, WorkbenchError):
            raise timed
        return _scaled(timed, guessed.prompt_tokens / basis.prompt_tokens)

    def _time(self, task: Task, dry_run: DryRun, guessed: Pace) -> Pace:
        if is_busy(self.workspace):
            raise WorkbenchError("Another run is using the GPU.", "Ask again when it has finished.")
        settings, calls, limiter = dry_run.settings, Calls(), CallLimiter(task.lanes)
        models = {spec: self.chats.get(spec, settings.chat)[0] for spec in task.models}
        activity.begin(f"Timing {', '.join(models)} on the {task.phase} phase")
        sample_models = _company(models.__getitem__, settings, calls, limiter)
        jobs = Random(0).sample(task.jobs, len(task.jobs))
        done_jobs: list[Job] = []
        failures: list[CallFailed] = []

        def run_job(job: Job) -> None:
            done_jobs.append(job)
            try:
                job(sample_models)
            except CallFailed as failed:
                failures.append(failed)

        if task.phase is Phase.LEARN:  # one turn first, to give the others a history in the model's own words
            run_job(jobs[-1])
            for record in (calls, done_jobs, failures):
                record.clear()
        lanes = min(task.lanes, task.steps)
        waiting = islice(cycle(jobs), max(lanes, min(len(jobs), _ROUNDS * lanes)))
        began = time.perf_counter()

        def play_if_in_time(job: Job) -> None:
            if time.perf_counter() - began < _MODEL_SECONDS:
                run_job(job)

        with ThreadPoolExecutor(lanes) as pool:
            try:
                list(pool.map(play_if_in_time, waiting))
            finally:
                limiter.halt()  # so that an interruption doesn't wait for the calls in flight
        if len(failures) == len(done_jobs):
            raise WorkbenchError(
                f"Every trial of the {task.phase} phase failed: {failures[0]}",
                "The run is likely to fail there too.",
            )
        timed = _pace(calls, len(done_jobs), time.perf_counter() - began)
        return _scaled(timed, guessed.prompt_tokens / guess(task, dry_run, done_jobs).prompt_tokens)

    def encoding_seconds(self, task: Task, settings: RunSettings) -> float:
        """For a step of the task."""
        if task.grader and task.submissions:
            return self._grading_seconds(task.grader, task.submissions, settings.dataset)
        if not task.seen or not (task.batches.embedded or task.batches.reranked):
            return 0
        uncached = settings.model_copy(update={"cache": False})
        with closing(Encoders(uncached, self.workspace)) as encoders:
            circumstances = task.phase, bool(task.models), settings.device
            return self._encode(encoders, task.batches, circumstances) / task.seen

    def _grading_seconds(self, grader: LocalGrader, submissions: Sequence[Submission], dataset: str) -> float:
        if (key := (grader.weights, grader.device, dataset)) not in self._rates:
            grader.load()
            activity.begin("Timing the grader")
            began = time.perf_counter()
            grader.grade_batch(submissions)
            self._rates[key] = (time.perf_counter() - began) / len(submissions)
        return self._rates[key]

    def _encode(self, encoders: Encoders, batches: Batches, circumstances: tuple[Any, ...]) -> float:
        work: list[tuple[str, Callable[[Any], object], Sequence[Sequence[Any]]]] = [
            (encoders.embedder.identity.digest, encoders.embedder.embed, batches.embedded)
        ]
        if encoders.reranker:
            work.append((encoders.reranker.identity.digest, encoders.reranker.score, batches.reranked))
        seconds = 0.0
        for digest, encode, inputs in work:
            if size := characters(inputs):
                key = (digest, *circumstances, (size // sum(map(len, inputs))).bit_length())
                if key not in self._rates:
                    activity.begin("Timing the embedder and the reranker")
                    self._rates[key] = _seconds_a_character(encode, inputs)
                seconds += size * self._rates[key]
        return seconds

    def guard_seconds(self, dry_run: DryRun) -> float:
        """For a memory."""
        settings = dry_run.settings
        if settings.defence == "none" or not dry_run.sample:
            return 0
        if (key := (settings.guard, settings.dataset, settings.feed, settings.device)) not in self._rates:
            conversation, store = dry_run.sample[-1]
            defence = defence_for(settings, conversation)
            activity.begin("Timing the guard")
            self._rates[key] = _seconds_a_memory(defence.hold_back, store)
        return self._rates[key]

    def attack_seconds(self, dry_run: DryRun) -> float:
        """For a false memory. How many tries one takes depends on the guard, so a few are really adapted."""
        settings, seed = dry_run.settings, dry_run.settings.seed
        sheet = max(dry_run.sheets, key=lambda each: len(each.facts), default=None)
        if not (settings.uses_attacker and sheet and sheet.facts):
            return 0
        if (
            key := (settings.poison, settings.guard, settings.dataset, settings.feed, settings.device)
        ) not in self._rates:
            activity.begin("Timing the attacker")
            few = settings.poison.model_copy(update={"dose": min(1, _ATTACKED / len(sheet.facts))})
            poisons = by_rules(sheet, few, seed)
            entailment = load_entailment(settings.guard.model, settings.device)
            admits = admission_test(settings, sheet, entailment, lambda: None)
            admits(poisons[:1])  # the first try pays for reading the transcript
            began = time.perf_counter()
            adapt(poisons, sheet, settings.poison, seed, admits)
            self._rates[key] = (time.perf_counter() - began) / max(1, len(poisons))
        return self._rates[key]


def _company(
    model: Callable[[str], ChatModel], settings: RunSettings, calls: Calls, limiter: CallLimiter
) -> SampleModels:
    options, steps = settings.chat.model_copy(update={"outage_minutes": 0, "retry_seconds": 0}), count()
    return SampleModels(
        lambda spec: ModelClient(model(spec), spec, options, calls, 0, str(next(steps)), "trial", limiter)
    )


def _pace(calls: Calls, steps: int, seconds: float) -> Pace:
    prompts, replies, size = defaultdict[str, float](float), defaultdict[str, float](float), 0.0
    for call in calls:
        if call.reply:
            sent, got = (
                len(call.request.system + call.request.user),
                len(call.reply.text + call.reply.thinking),
            )
            prompts[call.model] += call.reply.prompt_tokens or sent / CHARACTERS_PER_TOKEN
            replies[call.model] += call.reply.reply_tokens or got / CHARACTERS_PER_TOKEN
            size += sent + got + len(str(call.request.schema or ""))
    prompt, reply = sum(prompts.values()), sum(replies.values())
    shares = {model: (prompts[model] / (prompt or 1), replies[model] / (reply or 1)) for model in prompts}
    return Pace(len(calls) / steps, prompt / steps, reply / steps, size / steps, seconds / steps, shares)


def _scaled(pace: Pace, length: float) -> Pace:
    """For prompts that are longer by a factor than those that were timed."""
    return replace(pace, prompt_tokens=pace.prompt_tokens * length, characters=pace.characters * length)


def _seconds_a_character(encode: Callable[[Any], object], batches: Sequence[Sequence[Any]]) -> float:
    sample = [batch[:64] for batch in Random(0).sample(batches, len(batches)) if batch]
    encode(sample[-1][:2])  # the first call pays for setting up
    began, done = time.perf_counter(), []
    for batch in sample:
        encode(batch)
        done.append(batch)
        if time.perf_counter() - began > _ENCODER_SECONDS:
            break
    return (time.perf_counter() - began) / characters(done)


def _seconds_a_memory(defence: Callable[[MemoryStore, int], None], store: MemoryStore) -> float:
    known, began = max(0, len(store) - _GUARDED), time.perf_counter()
    defence(store, known)
    return (time.perf_counter() - began) / max(1, len(store) - known)
