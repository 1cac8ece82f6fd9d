"""A new run that examines another's stored memories. The source is only read."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from workbench.config.dotted import flatten
from workbench.config.effects import CHOOSE_QUESTIONS, is_of_the_exam
from workbench.config.overrides import amended
from workbench.config.phases import Phase
from workbench.config.settings import RunSettings
from workbench.config.versions import phase_versions
from workbench.datasets.load import load_dataset
from workbench.engine.create import new_journal
from workbench.engine.grade import record_graders
from workbench.engine.plan import count_steps
from workbench.engine.preflight import confirm_files, confirm_models
from workbench.engine.process import is_busy
from workbench.engine.questions import QuestionSet, load_question_set
from workbench.engine.requirements import to_examine
from workbench.engine.reuse import changed_since, require_recallable
from workbench.engine.run_data import screen_learnt
from workbench.engine.versions import record_versions, stored_templates
from workbench.errors import WorkbenchError
from workbench.exam.settings import HARD
from workbench.journal.journal import Journal, read_journal
from workbench.journal.live import live_dataset
from workbench.journal.memories import has_memories
from workbench.journal.paths import (
    find_dataset,
    find_exam,
    find_plugin,
    is_path,
    is_same_class,
    plugin_of,
    plugin_with,
    rename_plugin,
    stored_files,
)
from workbench.journal.run_data import copy_exam, copy_learnt, each_conversation, load_conversation
from workbench.journal.status import LIVE
from workbench.journal.steps import count_done
from workbench.models.pool import ChatModels
from workbench.models.secrets import masked
from workbench.workspace import RunFolder


def create_reexam(source: RunFolder, name: str, changes: Mapping[str, Any], chats: ChatModels) -> RunFolder:
    workspace = source.workspace
    folder = workspace.new_run(name)
    with read_journal(source.journal) as old:
        found, edited = _found(source, old, changes)
        values = flatten(masked("", old.meta.settings)) | {"learn_only": False, "until_clear": False} | found
        if changes.get("exam.source", values["exam.source"]) != values["exam.source"]:
            values["exam.errata"] = None  # they were written for the old exam
        settings = amended(values, {key: value for key, value in changes.items() if key != "dataset"})
        templates = stored_templates(old, changes)
        changed = [key for key in changed_since(old, settings, templates) if key not in found] + edited
        _check(source, old, settings, changed)
        draws_anew = old.meta.stopped_early or any(key in CHOOSE_QUESTIONS for key in changed)
        settings = settings.model_copy(
            update={"dataset": find_dataset(old, workspace, changes.get("dataset"))}
        )
        question_set = _new_question_set(source, old, settings) if draws_anew else None
        leaks = _new_leaks(old, question_set, settings) if question_set else None
        models = to_examine(settings).identify(settings, workspace, chats, load=not is_busy(workspace))
        confirm_models(old, {key: model for key, model in models.items() if key == settings.embedder})

        with new_journal(folder) as new:
            copy_learnt(new, old)
            if leaks:
                new.meta.leaks, new.meta.contaminated = leaks, True
            if "strategy" in found:
                rename_plugin(new, found["strategy"])
            if question_set:
                question_set.write(new)
            else:
                copy_exam(new, old)
            new.meta.settings = settings.model_dump(mode="json")
            new.meta.dataset = old.meta.dataset | {"source": settings.dataset}
            new.meta.reexam_of = source.name
            new.meta.grader_check = settings.grader_check if "graders" in changes else old.meta.grader_check
            new.meta.models = old.meta.models | models
            record_versions(
                new, settings, templates, phase_versions(settings, writes_sheets=False, learns=False)
            )
            record_graders(new, settings, settings.graders)
            new.meta.plan = count_steps(new, settings)
    return folder


def _found(source: RunFolder, old: Journal, changes: Mapping[str, Any]) -> tuple[dict[str, str], list[str]]:
    """The settings that still name the source's own files, where those are now. And the files named anew."""
    found, edited = {key: path for key, path in find_exam(source, old).items() if key not in changes}, []
    for key, file in stored_files(old).items():
        if key.startswith("exam.") and is_path(key, changes.get(key)):
            if file.is_at(changes[key], source):
                found[key] = changes[key]
            else:
                edited.append(key)
    (name, version), named = plugin_of(old), changes.get("strategy")
    if named is None:
        found["strategy"] = find_plugin(source, old, may_be_edited=True)
    elif version and is_same_class(name, named) and (copy := plugin_with(version, named)):
        found["strategy"] = copy
    return found, edited


def _check(source: RunFolder, old: Journal, settings: RunSettings, changed: list[str]) -> None:
    if "leaks" in changed and settings.leaks == "drop":
        raise WorkbenchError(
            f"The run {source.name} has learnt its sheets, so it is too late to drop lines from them.",
            "Start a new run with `--leaks drop`.",
        )
    if old.meta.dataset["format"] == LIVE and settings.exam.source in (None, HARD):
        raise WorkbenchError(
            f"{source.name} is a live memory, which has neither questions nor character sheets.",
            "Give it an exam with `--exam FILE`, whose conversations are its users.",
        )
    if fixed := [key for key in changed if not is_of_the_exam(key)]:
        raise WorkbenchError(
            f"{', '.join(fixed)} shaped what {source.name} stored, so a new exam can't change that.",
            "Start a new run for it.",
        )
    learnt = count_done(old, Phase.SHEET) + count_done(old, Phase.LEARN)
    if learnt < old.meta.plan[Phase.SHEET] + old.meta.plan[Phase.LEARN]:
        raise WorkbenchError(
            f"The run {source.name} has not finished learning.",
            f"Finish it with `workbench resume {source.name}`.",
        )
    require_recallable(source.name, old, settings)
    if settings.strategy_class.learns and not has_memories(old):
        raise WorkbenchError(
            f"The run {source.name} has an empty store, which {settings.strategy} can't recall from.",
            "Choose a run that stored memories.",
        )


def _new_question_set(source: RunFolder, old: Journal, settings: RunSettings) -> QuestionSet:
    if settings.dataset == old.meta.dataset["source"]:
        confirm_files(source, old)
    data = source.workspace.data
    own = () if settings.exam.source else load_dataset(settings.dataset, data, settings.date_order).questions
    question_set = load_question_set(
        old.meta.conversations, own, settings, source.workspace, live_dataset(old)
    )
    return question_set.drawn(settings, partial(load_conversation, old))


def _new_leaks(old: Journal, question_set: QuestionSet, settings: RunSettings) -> dict[str, int] | None:
    """A contaminated store stays so, whatever it is asked. A clean one may hold the new exam."""
    if old.meta.contaminated or not old.meta.reads_sheets:
        return None
    found = screen_learnt(each_conversation(old), question_set.whole, settings.leaks)
    return asdict(found) if found.lines else None
