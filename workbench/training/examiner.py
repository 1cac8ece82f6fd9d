"""The frozen models of a training, and the exam that they give an episode's memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import TypeVar

from workbench.datasets.dataset import Question
from workbench.engine.answer import query_for
from workbench.errors import RunStopped, WorkbenchError
from workbench.exam.context import Context
from workbench.exam.reader import answer
from workbench.exam.settings import Exam
from workbench.grading.graders import grader_named
from workbench.grading.verdict import Submission, Verdict
from workbench.models.caches import ReplyCache
from workbench.models.chat import CallFailed, Failure, Request
from workbench.models.client import BAD_REPLIES, ModelClient, digest
from workbench.models.hf.chat import unload
from workbench.models.limiter import CallLimiter
from workbench.models.options import ChatOptions
from workbench.models.pool import ChatModels
from workbench.prompts.catalogue import DEFAULTS
from workbench.training.episode import Episode
from workbench.training.rewards.validity import Attempt
from workbench.training.settings import ExamSettings
from workbench.workspace import Workspace

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass
class FrozenModels:
    options: ChatOptions
    concurrency: int
    cache: ReplyCache
    models: ChatModels
    limiter: CallLimiter = field(init=False)

    def __post_init__(self) -> None:
        self.limiter = CallLimiter(self.concurrency)

    def client(self, spec: str, role: str) -> ModelClient:
        """Its seed is the same for every call, so one prompt gets one reply, whichever writer led to it."""
        return self.models.client(spec, self.options, self.cache, self.limiter, 0, "writer", role)

    def first_attempt(self, spec: str, request: Request) -> Attempt:
        """A run would ask again after a bad reply. Here it is what is being measured."""
        model, identity = self.models.get(spec, self.options, self.cache)
        key = digest("first attempt", spec, identity.cached_as, self.options.shaping(), asdict(request))
        if known := self.cache.get(key):
            return Attempt(**known)
        try:
            attempt = Attempt(self.limiter.complete(model, request).text, cut_off=False)
        except CallFailed as failed:
            if failed.failure not in BAD_REPLIES:
                raise
            attempt = Attempt(failed.reply.text if failed.reply else "", failed.failure is Failure.CUT_OFF)
        self.cache.put(key, asdict(attempt))
        return attempt

    def each(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Several at a time, in order. A model that can't be reached stops the work, and scores nothing."""
        with ThreadPoolExecutor(self.concurrency) as pool:
            try:
                yield from pool.map(work, jobs)
            except BaseException as error:
                self.limiter.halt()
                if isinstance(error, CallFailed):
                    raise RunStopped(
                        f"A call to a model failed: {error}", "Put that right, and go on: no reply is lost."
                    ) from None
                raise


@contextmanager
def open_frozen(options: ChatOptions, concurrency: int, workspace: Workspace) -> Iterator[FrozenModels]:
    with closing(ReplyCache(workspace.replies)) as replies, ChatModels() as models:
        yield FrozenModels(options, concurrency, replies, models)


Marks = list[bool | None]  # for each question: correct or not, or None if it got no verdict


class Examiner:
    def __init__(self, settings: ExamSettings, frozen: FrozenModels) -> None:
        """A missing model stops the work before it starts, but none takes up the GPU until it is asked."""
        self._settings, self._frozen = settings, frozen
        self._exam = Exam(context="ranked", answer_tokens=settings.answer_tokens)
        self._grader = grader_named(settings.grader or settings.reader)
        for role, spec in (
            ("reader", settings.reader),
            ("selector", settings.selector),
            ("grader", self._grader.model),
        ):
            try:
                if spec:
                    frozen.models.identify(spec, frozen.options)
            except WorkbenchError as error:
                raise WorkbenchError(
                    error.cause, f"{error.fix} `--set exam.{role}=MODEL` names another."
                ) from None
        unload()

    def marks(self, episode: Episode, questions: Sequence[Question], *, entries: bool = True) -> Marks:
        """Without `entries`, the reader is shown messages alone: System 1."""
        return list(self._frozen.each(partial(self._mark, episode, entries), questions))

    def gains(self, episodes: Sequence[Episode], questions: Sequence[Question]) -> tuple[list[float], int]:
        """The accuracy that each episode's entries add, and how many questions were left out of that.

        One that lacks a verdict anywhere is left out for all, so that an error favours no rollout.
        """
        alone = self.marks(episodes[0], questions, entries=False)
        marked = [self.marks(episode, questions) for episode in episodes]
        kept = [at for at, marks in enumerate(zip(alone, *marked, strict=True)) if None not in marks]
        leads = [sum(bool(marks[at]) - bool(alone[at]) for at in kept) for marks in marked]
        return [lead / max(1, len(kept)) for lead in leads], len(questions) - len(kept)

    def _mark(self, episode: Episode, entries: bool, question: Question) -> bool | None:
        settings, client, query = self._settings, self._frozen.client, query_for(question)
        reader = client(settings.reader, "reader")
        selector = client(settings.selector or settings.reader, "selector") if entries else None
        try:
            recall = episode.recall(query, settings, selector)
            memories = Context(self._exam, metadata=False).text(query, recall)
            text = answer(reader, DEFAULTS, query, memories, self._exam, question.options)
            submission = Submission.of(asdict(question) | {"answer": text})
            grade = self._grader.grade(submission, partial(client, role="grader"), self._exam)
        except CallFailed as failed:
            if failed.failure not in BAD_REPLIES:
                raise
            return None
        return grade.verdict is Verdict.CORRECT if grade else None
