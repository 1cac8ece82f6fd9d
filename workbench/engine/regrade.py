"""New grades for stored answers. Nothing is answered again, so only the graders' models are needed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from strategies.prompting import Templates
from workbench.config.dotted import flatten
from workbench.config.overrides import recorded_settings
from workbench.config.phases import Phase
from workbench.config.settings import RunSettings
from workbench.datasets.load import load_dataset
from workbench.engine.batch_grader import RUBRICS
from workbench.engine.context import locked_journal, run_context
from workbench.engine.grade import confirm_graders, grade, outdated
from workbench.engine.plan import count_steps
from workbench.engine.preflight import confirm_files, confirm_settings
from workbench.engine.questions import QuestionSet, load_question_set
from workbench.engine.requirements import to_grade
from workbench.engine.versions import stored_templates
from workbench.errors import WorkbenchError
from workbench.exam.oracle import ORACLE
from workbench.grading.graders import grader_named, model_of, plan_passes, require_read, version_on
from workbench.journal.answers import answer_counts
from workbench.journal.grades import delete_corrections, supersede_grades
from workbench.journal.journal import Journal
from workbench.journal.live import live_dataset
from workbench.journal.paths import find_dataset, find_exam
from workbench.journal.run_data import load_questions, save_corrections
from workbench.journal.status import Status
from workbench.models.options import ENDPOINTS
from workbench.models.pool import ChatModels
from workbench.prompts.catalogue import PROMPTS
from workbench.workspace import RunFolder


def regrade(
    folder: RunFolder,
    chats: ChatModels,
    graders: Sequence[str],
    passes: int,
    overrides: Mapping[str, Any],
    errata: str | None = None,
) -> Status:
    """Add `graders` to the run, or more passes to those that it has. An unfinished regrade can be resumed.

    One that has changed since it gave its verdicts gives them all again.
    """
    with locked_journal(folder) as journal:
        if not answer_counts(journal)["answered"]:
            raise WorkbenchError(
                f"The run {folder.name} has no answers to grade.",
                "Finish it with `workbench resume`, or examine its memories with `workbench reexam`.",
            )
        # A new grader may need an endpoint that the run didn't have.
        known = journal.meta.settings["chat"]["endpoints"]
        added = {
            k: v for k, v in overrides.items() if k.startswith(ENDPOINTS) and k.split(".")[2] not in known
        }
        rubrics = {key: file for key, file in flatten(overrides).items() if key in RUBRICS}
        added |= rubrics
        added["graders"] = [*journal.meta.settings["graders"], *graders]
        added |= {"exam.errata": errata} if errata else {}
        others = {k: v for k, v in overrides.items() if k not in added}
        settings = confirm_settings(journal, others, added, recorded_settings)  # a plugin's file may be gone
        templates, wanted = stored_templates(journal, rubrics), plan_passes(graders, passes)
        if rubrics:
            named = [key.removeprefix(PROMPTS) for key, file in rubrics.items() if file]
            require_read(named, graders, load_questions(journal), settings.exam)
            _require_named(journal, settings, templates, graders)

        question_set = _corrected(folder, journal, settings) if errata else None
        to_run = settings.graders if question_set else graders  # every grader scores under both keys
        confirm_graders(
            folder, journal, settings, [name for name in to_run if name not in graders], new_key=True
        )

        with run_context(folder, journal, settings, chats, to_grade(to_run)) as run:
            planned = journal.meta.grading_passes
            planned |= {name: max(wanted[name], planned.get(name, 1)) for name in graders if model_of(name)}
            with journal.atomic():
                stored = confirm_settings(journal, {}, added, recorded_settings)
                journal.meta.settings = stored.model_dump(mode="json")
                journal.meta.grading_passes = planned
                journal.meta.templates = run.templates = templates
                for name in outdated(journal, settings, graders):
                    supersede_grades(journal, name)
                if question_set:
                    _replace_corrections(journal, question_set)
                _plan_grades(journal, settings)
            grade(run, to_run)
        return Status(journal.meta.status)


def _require_named(
    journal: Journal, settings: RunSettings, templates: Templates, graders: Sequence[str]
) -> None:
    """A run has one text for each prompt, so a new rubric is for all the graders that read it."""
    questions, earlier = load_questions(journal), stored_templates(journal)
    for name in settings.graders:
        if model_of(name) and name not in graders:
            versions = {
                version_on(grader_named(name, each), questions, settings.exam)
                for each in (earlier, templates)
            }
            if len(versions) > 1:
                raise WorkbenchError(
                    f"The grader {name} goes by that prompt too, and a run has one text for each prompt.",
                    f"Add `--grader {name}`, so that it grades again.",
                )


def _plan_grades(journal: Journal, settings: RunSettings) -> None:
    """Counted as for a control, which has as many and needs no strategy loaded."""
    steps = count_steps(journal, settings.model_copy(update={"strategy": ORACLE}))
    journal.meta.plan |= {Phase.GRADE: steps[Phase.GRADE]}


def _corrected(folder: RunFolder, journal: Journal, settings: RunSettings) -> QuestionSet:
    confirm_files(folder, journal)
    found = find_exam(folder, journal) | {"dataset": find_dataset(journal, folder.workspace)}
    found["exam.errata"] = str(settings.exam.errata)
    settings = recorded_settings(settings.model_dump(mode="json") | found)
    own = (
        ()
        if settings.exam.source
        else load_dataset(settings.dataset, folder.workspace.data, settings.date_order).questions
    )
    question_set = load_question_set(
        journal.meta.conversations, own, settings, folder.workspace, live_dataset(journal)
    )
    asked, known = load_questions(journal), {question.id: question for question in question_set.asked}
    if any(known.get(question.id) != question for question in asked):
        raise WorkbenchError(
            f"The exam has changed since {folder.name} took it.", "Restore it, or use `workbench reexam`."
        )
    return replace(question_set, asked=asked)


def _replace_corrections(journal: Journal, question_set: QuestionSet) -> None:
    delete_corrections(journal)
    save_corrections(journal, question_set.corrections)
    journal.meta.exam = question_set.origin
