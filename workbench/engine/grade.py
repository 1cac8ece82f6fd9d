"""The grading phase. One grader finishes before the next begins, so that a server swaps models only once."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial

from workbench.engine.crew import work_through
from workbench.engine.outages import GaveUp, Patience
from workbench.engine.preflight import confirm_prompts
from workbench.engine.run import Run
from workbench.exam.errata.correction import REGRADED
from workbench.exam.graders import grader_named, version_key, version_on
from workbench.exam.rules.benchmarks import NEEDS_A_MODEL
from workbench.exam.settings import Exam
from workbench.exam.verdict import Grade, Submission
from workbench.journal.journal import Journal, Row
from workbench.journal.material import load_questions
from workbench.journal.steps import Phase, Step, finishing, is_done
from workbench.models.caller import Caller
from workbench.models.chat import CallFailed

_ANSWERED = """
    SELECT id, conversation, text, gold, trap, options, rubric, category, explanation, answer
    FROM questions JOIN answers ON question_id = id
    WHERE status = 'answered' ORDER BY questions.rowid
"""
_CORRECTED = """
    SELECT id, conversation, text, corrections.gold, corrections.trap, options, rubric,
        coalesce(corrections.category, questions.category) AS category, explanation, answer
    FROM questions JOIN corrections ON question_id = id JOIN answers USING (question_id)
    WHERE status = 'answered' AND change IN (?, ?) ORDER BY questions.rowid
"""


def grade(run: Run, graders: Sequence[str]) -> None:
    """A grader that gives out leaves its answers ungraded, and the other graders go on."""
    run.journal.set(prompts=exam_versions(run.journal, run.settings.exam, graders))
    answers, passes = run.journal.rows(_ANSWERED), run.journal.get("grading_passes", {})
    corrected = run.journal.rows(_CORRECTED, *REGRADED)
    reader = run.settings.model_for("reader")
    for grader in sorted(graders, key=lambda name: grader_named(name).model not in (None, reader)):
        try:
            for number in range(1, passes.get(grader, 1) + 1):
                marking = _Pass(run, grader, number)
                work_through(run, (partial(marking.grade, answer) for answer in answers))
            marking = _Pass(run, grader, 1, corrected=True)
            work_through(run, (partial(marking.grade, answer) for answer in corrected))
        except GaveUp as reason:
            run.report(f"The grader {grader} stopped: {reason}")


def exam_versions(journal: Journal, exam: Exam, graders: Sequence[str]) -> dict[str, str]:
    """The run's versions, with those of its benchmark's rules. They bind from the first verdict."""
    questions, prompts = load_questions(journal), journal.get("prompts")
    for name in graders:
        grader, key = grader_named(name), version_key(name)
        version = version_on(grader, questions, exam)
        if journal.rows("SELECT 1 FROM grades WHERE grader = ? AND verdict IS NOT NULL LIMIT 1", name):
            confirm_prompts(journal, {key: version})
        prompts.pop(key, None)  # a re-examination starts with its source's
        if version != grader.version:
            prompts[key] = version
    return dict(prompts)


@dataclass
class _Pass:
    run: Run
    grader: str
    number: int
    corrected: bool = False  # under the corrected key, which has one pass
    patience: Patience = field(default_factory=Patience)

    def grade(self, row: Row) -> None:
        run, which = self.run, "corrected" if self.corrected else self.number
        step = Step(Phase.GRADE, row["conversation"], f"{row['id']}/{self.grader}/{which}")
        if is_done(run.journal, step):
            return
        run.may_go_on(self.patience)
        submission = Submission.of(row)
        try:
            result = grader_named(self.grader).grade(
                submission, partial(self._caller, step), run.settings.exam
            )
        except CallFailed as failed:
            self._save(row, None, error=f"{failed.failure}: {failed}")
            run.report(f"{row['id']} was not graded by {self.grader}: {failed}")
            self.patience.failed(failed)
        else:
            self.patience.succeeded()
            with finishing(run.journal, step):
                self._save(row, result)

    def _caller(self, step: Step, spec: str) -> Caller:
        temperature = self.run.settings.exam.pass_temperature if self.number > 1 else 0
        return replace(self.run.caller(step, "grader", spec), least_temperature=temperature)

    def _save(self, row: Row, result: Grade | None, error: str | None = None) -> None:
        """With neither, the grader stood back: that leaves the answer ungraded, and the run complete."""
        unmarked = {"verdict": None, "reasoning": None if error else NEEDS_A_MODEL}
        outcome = (asdict(result) if result else unmarked) | {"error": error}
        key = {"question_id": row["id"], "grader": self.grader}
        table, key = ("corrected_grades", key) if self.corrected else ("grades", key | {"pass": self.number})
        self.run.journal.put(table, [key | outcome], list(key))
