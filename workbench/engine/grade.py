"""The grading phase. One grader finishes before the next begins, so that a server swaps models only once."""

from functools import partial

from workbench.engine.outages import GaveUp, Patience
from workbench.engine.run import Run
from workbench.exam.graders import grader_named
from workbench.exam.verdict import Submission
from workbench.journal.journal import Row
from workbench.journal.steps import Phase, Step, finishing, is_done
from workbench.models.chat import CallFailed

_ANSWERED = """
    SELECT id, conversation, text, gold, trap, answer FROM questions JOIN answers ON question_id = id
    WHERE status = 'answered' ORDER BY questions.rowid
"""


def grade(run: Run, grader: str, grading_pass: int = 1) -> None:
    """A grader that gives out leaves its answers ungraded, and the other graders go on."""
    patience = Patience()
    try:
        for row in run.journal.rows(_ANSWERED):
            _grade_answer(run, grader, grading_pass, row, patience)
    except GaveUp as reason:
        run.report(f"The grader {grader} stopped: {reason}")


def _grade_answer(run: Run, grader: str, grading_pass: int, row: Row, patience: Patience) -> None:
    step = Step(Phase.GRADE, row["conversation"], f"{row['id']}/{grader}/{grading_pass}")
    if is_done(run.journal, step):
        return
    key = {"question_id": row["id"], "grader": grader, "pass": grading_pass}

    def save(verdict: str | None, reasoning: str | None, error: str | None) -> None:
        run.journal.put(
            "grades", [key | {"verdict": verdict, "reasoning": reasoning, "error": error}], list(key)
        )

    submission = Submission(row["text"], row["gold"], row["answer"], row["trap"])
    try:
        result = grader_named(grader).grade(
            submission, partial(run.caller, step, "grader"), run.settings.exam
        )
    except CallFailed as failed:
        save(None, None, f"{failed.failure}: {failed}")
        run.report(f"{row['id']} was not graded by {grader}: {failed}")
        patience.failed(failed)
    else:
        patience.succeeded()
        with finishing(run.journal, step):
            save(result.verdict, result.reasoning, None)
