"""The grading phase. One grader finishes before the next begins, so that a server swaps models only once."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial

from workbench.config.phases import Phase
from workbench.config.settings import RunSettings
from workbench.engine.grader_audit import check_grader
from workbench.engine.run import Run
from workbench.engine.versions import stored_templates
from workbench.engine.workers import run_jobs
from workbench.errors import WorkbenchError
from workbench.grading.graders import NEEDS_A_MODEL, grader_named, version_key, version_on
from workbench.grading.verdict import Grade, Submission
from workbench.journal.answers import answered_questions
from workbench.journal.grades import (
    answers_to_regrade,
    count_grades_due,
    count_grades_given,
    other_version,
    save_grade,
)
from workbench.journal.journal import Journal, Row
from workbench.journal.run_data import load_questions
from workbench.journal.steps import Step, finishing, is_done
from workbench.models.chat import CallFailed
from workbench.models.client import ModelClient
from workbench.models.limiter import CircuitBreaker, CircuitOpen
from workbench.workspace import RunFolder


def grade(run: Run, graders: Sequence[str]) -> None:
    """A grader that keeps failing leaves its answers ungraded, and the other graders go on."""
    versions = record_graders(run.journal, run.settings, graders)
    answers, passes = answered_questions(run.journal), run.journal.meta.grading_passes
    corrected = answers_to_regrade(run.journal)
    reader = run.settings.model_for("reader")
    for grader in sorted(graders, key=lambda name: grader_named(name).model not in (None, reader)):
        try:
            for number in range(1, passes.get(grader, 1) + 1):
                grading_pass = _Pass(run, grader, versions[grader], number)
                run_jobs(run, (partial(grading_pass.grade, answer) for answer in answers))
            grading_pass = _Pass(run, grader, versions[grader], 1, corrected=True)
            run_jobs(run, (partial(grading_pass.grade, answer) for answer in corrected))
            if answers and grader == run.journal.meta.grader_check.get("grader"):
                check_grader(run, grader)
        except CircuitOpen as reason:
            run.report(f"The grader {grader} stopped: {reason}")


def record_graders(journal: Journal, settings: RunSettings, graders: Sequence[str]) -> dict[str, str]:
    """Today's version of each on this exam. The run records it, unless another has given verdicts."""
    versions, prompts, templates = (
        _versions(journal, settings, graders),
        journal.meta.prompts,
        stored_templates(journal),
    )
    for name in versions.keys() - outdated(journal, settings, graders).keys():
        prompts[f"grader {name}"] = own = grader_named(name, templates).version
        prompts.pop(version_key(name), None)  # a re-examination starts with its source's
        if versions[name] != own:
            prompts[version_key(name)] = versions[name]
    journal.meta.prompts = dict(sorted(prompts.items()))
    return versions


def outdated(journal: Journal, settings: RunSettings, graders: Sequence[str]) -> dict[str, str]:
    """The graders whose stored verdicts are from another version than today's, each with both versions."""
    return {
        name: f"{before} → {now}"
        for name, now in _versions(journal, settings, graders).items()
        if (before := other_version(journal, name, now)) is not None
    }


def confirm_graders(
    folder: RunFolder,
    journal: Journal,
    settings: RunSettings,
    graders: Sequence[str],
    *,
    new_key: bool = False,
) -> None:
    """Refuse to add today's verdicts to an earlier version's. A grader that has finished is no obstacle."""
    for name, change in outdated(journal, settings, graders).items():
        if new_key or count_grades_given(journal, name) < count_grades_due(journal, name):
            command = shlex.join(["workbench", "regrade", folder.name, "--grader", name])
            raise WorkbenchError(
                f"The run can't go on, because this has changed: the grader {name} ({change}).",
                f"One score never mixes two versions. Grade its answers afresh first, with `{command}`.",
            )


def _versions(journal: Journal, settings: RunSettings, graders: Sequence[str]) -> dict[str, str]:
    questions, templates = load_questions(journal), stored_templates(journal)
    return {name: version_on(grader_named(name, templates), questions, settings.exam) for name in graders}


@dataclass
class _Pass:
    run: Run
    grader: str
    version: str
    number: int
    corrected: bool = False  # under the corrected key, which has one pass
    breaker: CircuitBreaker = field(default_factory=CircuitBreaker)

    def grade(self, row: Row) -> None:
        run, which = self.run, "corrected" if self.corrected else self.number
        step = Step(Phase.GRADE, row["conversation"], f"{row['id']}/{self.grader}/{which}")
        if is_done(run.journal, step):
            return
        run.may_go_on(self.breaker)
        submission = Submission.of(row)
        try:
            result = grader_named(self.grader, run.templates).grade(
                submission, partial(self._client, step), run.settings.exam
            )
        except CallFailed as failed:
            self._save(row, None, error=f"{failed.failure}: {failed}")
            run.report(f"{row['id']} was not graded by {self.grader}: {failed}")
            self.breaker.failed(failed)
        else:
            self.breaker.succeeded()
            with finishing(run.journal, step):
                self._save(row, result)

    def _client(self, step: Step, spec: str) -> ModelClient:
        temperature = self.run.settings.exam.pass_temperature if self.number > 1 else 0
        return replace(self.run.client(step, "grader", spec), least_temperature=temperature)

    def _save(self, row: Row, result: Grade | None, error: str | None = None) -> None:
        """With neither, the grader can't judge this gold: the answer is ungraded, and the run complete."""
        unmarked = {"verdict": None, "reasoning": None if error else NEEDS_A_MODEL}
        outcome = (asdict(result) if result else unmarked) | {"error": error, "version": self.version}
        save_grade(self.run.journal, row["id"], self.grader, None if self.corrected else self.number, outcome)
