"""Puts questions to an episode's memory, through speakermem's recall and the exam's reader."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from workbench.datasets.dataset import Question
from workbench.engine.answer import query_for
from workbench.errors import WorkbenchError
from workbench.exam.context import Context
from workbench.exam.reader import answer
from workbench.exam.settings import Exam
from workbench.grading.graders import grader_named
from workbench.grading.verdict import Submission, Verdict
from workbench.models.chat import CallFailed
from workbench.models.client import BAD_REPLIES
from workbench.models.hf.chat import unload
from workbench.prompts.catalogue import DEFAULTS
from workbench.training.episode import Episode
from workbench.training.frozen import Frozen
from workbench.training.settings import Examining

Marks = list[bool | None]  # for each question: correct or not, or None if it got no verdict


class Examiner:
    def __init__(self, settings: Examining, frozen: Frozen) -> None:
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
