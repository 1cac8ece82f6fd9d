"""Making a run from another system's answers. It has nothing to learn or answer, so only grading is left."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench import activity
from workbench.config.overrides import make_settings
from workbench.config.phases import Phase
from workbench.config.settings import RunSettings
from workbench.datasets.load import load_dataset
from workbench.engine.batch_grader import require_of_graders
from workbench.engine.create import new_journal
from workbench.engine.grade import record_graders
from workbench.engine.plan import count_steps
from workbench.engine.process import is_busy
from workbench.engine.requirements import to_grade
from workbench.engine.run_data import choose_run_data
from workbench.files import file_sha256
from workbench.grading.answer_files import Columns
from workbench.grading.graders import RULES, plan_passes, require_read
from workbench.grading.matching import match_files
from workbench.journal.answers import save_answer
from workbench.models.pool import ChatModels
from workbench.plugins.names import IMPORTED
from workbench.prompts.catalogue import read_templates
from workbench.workspace import RunFolder

# The settings that an import takes, beside those of graders.
_OF_THE_EXAM = (
    *("graders", "conversations", "date_order", "seed", "queue"),
    *("exam.source", "exam.hard_questions", "exam.categories", "exam.errata", "exam.protocol"),
)
_UNKNOWN = "n/a"


def create_import(
    folder: RunFolder,
    files: Sequence[Path],
    dataset: str,
    values: Mapping[str, Any],
    chats: ChatModels,
    *,
    columns: Columns,
    passes: int,
    missing_are_wrong: bool,
) -> None:
    """Nothing is written until everything has been checked."""
    require_of_graders(values, *_OF_THE_EXAM)
    settings = make_settings({"graders": [RULES], **values, "dataset": dataset, "strategy": "no-memory"})
    workspace, templates = folder.workspace, read_templates(settings.prompts)
    planned = plan_passes(settings.graders, passes)
    activity.begin("Reading the dataset")
    whole = load_dataset(dataset, workspace.data, settings.date_order)
    run_data = choose_run_data(whole, settings, workspace)
    exam = run_data.question_set
    matching = match_files(files, columns, exam.whole, exam.asked)
    if not missing_are_wrong:
        answered = [question for question in exam.asked if question.id in matching.answers]
        exam = replace(exam, asked=answered, partial_score=bool(matching.findings["missing"]))
    require_read(settings.prompts, settings.graders, exam.asked, settings.exam)
    models = to_grade(settings.graders).identify(settings, workspace, chats, load=not is_busy(workspace))

    activity.begin(f"Creating {folder.name}")
    with new_journal(folder) as journal:
        meta = journal.meta
        replace(run_data, question_set=exam).write(journal)
        for question in exam.asked:
            save_answer(journal, question.id, "answered", matching.answers.get(question.id, ""), None)
        meta.imported = matching.to_json() | {
            "files": [{"source": str(path.resolve()), "sha256": file_sha256(path)} for path in files],
            "columns": dict(columns),
            "missing_are_wrong": missing_are_wrong,
        }
        meta.settings = _as_stored(settings) | {"dataset": whole.source}
        meta.stored_by, meta.structures, meta.model_sheets = IMPORTED, [], []
        meta.cites_sources = meta.reads_sheets = False
        meta.models, meta.templates = models, templates
        meta.grading_passes = {name: count for name, count in planned.items() if count > 1}
        record_graders(journal, settings, settings.graders)
        meta.plan = count_steps(journal, settings) | {Phase.ANSWER: 0}


def _as_stored(settings: RunSettings) -> dict[str, Any]:
    """So that no display credits the answers to one of our defaults."""
    stored = settings.model_dump(mode="json")
    unknown = dict.fromkeys(("model", "embedder", "reranker"), _UNKNOWN)
    return stored | unknown | {"strategy": IMPORTED, "models": dict.fromkeys(stored["models"], _UNKNOWN)}
