"""A user's changes to a stored run: adding their own verdicts as one more grader's, and deleting it."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench.grading.verdict import Verdict
from workbench.journal.answers import find_question, is_answered
from workbench.journal.grades import save_grade
from workbench.journal.journal import write_journal
from workbench.journal.status import owning
from workbench.workspace import RunFolder

if TYPE_CHECKING:  # the list of runs imports this module, and mustn't wait for NumPy
    from workbench.analysis.questions import QuestionResult

HUMAN = "human"


def give_verdict(folder: RunFolder, question_id: str, verdict: Verdict) -> None:
    """A second verdict on a question replaces the first. The run may be running."""
    with write_journal(folder.journal) as journal:
        if not is_answered(journal, question_id):
            raise WorkbenchError(
                f"The question {question_id!r} has no answer to grade."
                if find_question(journal, question_id)
                else f"The run has no question {question_id!r}.",
                f"`workbench questions {folder.name}` lists the ids and the answers.",
            )
        save_grade(journal, question_id, HUMAN, 1, {"verdict": verdict})


def awaiting_verdict(results: Iterable["QuestionResult"]) -> list["QuestionResult"]:
    """The answers that the user hasn't graded, in a fixed shuffle.

    Whoever stops early has then graded a random sample, and the same one in every run of the exam.
    """
    waiting = [result for result in results if result.status == "answered" and HUMAN not in result.grades]
    return sorted(waiting, key=lambda result: hashlib.sha256(result.id.encode()).digest())


def delete_run(folder: RunFolder) -> None:
    """Refuses a running run. It is moved out of sight first, so that half a run is never listed."""
    try:
        with owning(folder):
            bin = Path(tempfile.mkdtemp(prefix=".deleted-", dir=folder.path.parent))
            folder.path.rename(bin / folder.name)
        shutil.rmtree(bin)  # of a run that is a link, only the link goes
    except OSError as error:
        raise WorkbenchError(
            f"The run {folder.name} can't be deleted: {error.strerror}.",
            f"Check the permissions of {folder.path}.",
        ) from error
