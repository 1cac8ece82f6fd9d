"""Making new runs. Nothing is written until everything has been checked."""

import platform
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Dataset, Question
from workbench.datasets.load import load_dataset
from workbench.engine.models import ChatModels, identify
from workbench.engine.plan import count_steps
from workbench.engine.preflight import prompt_versions
from workbench.engine.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.exam.selection import spread
from workbench.journal.journal import Journal, wall_clock, write_journal
from workbench.journal.material import save_conversation, save_questions
from workbench.journal.status import Status, set_status
from workbench.workspace import RunFolder, Workspace

_LIBRARIES = ("memory-workbench", "chromadb", "numpy", "sentence-transformers", "torch", "transformers")


def name_runs(workspace: Workspace, runs: Sequence[RunSettings], name: str | None) -> dict[str, RunSettings]:
    """One run is called `name`, and several `name-STRATEGY`. Without a name, a free one is made up."""
    suffixes = tuple(f"-{run.strategy}" for run in runs) if len(runs) > 1 else ("",)
    if name is None:
        stem = Path(runs[0].dataset).stem + ("" if len(runs) > 1 else f"-{runs[0].strategy}")
        name = workspace.free_name(stem, suffixes)
    return {name + suffix: run for suffix, run in zip(suffixes, runs, strict=True)}


def create_runs(workspace: Workspace, runs: dict[str, RunSettings], chats: ChatModels) -> list[RunFolder]:
    """All are created before any starts, so that each can be resumed whenever the process ends."""
    folders = [workspace.new_run(name) for name in runs]
    datasets = {source: load_dataset(source, workspace.data) for source in {r.dataset for r in runs.values()}}
    chosen = [_choose(datasets[run.dataset], run) for run in runs.values()]
    models = [
        identify(run, workspace, chats, run.chat_models(writes_sheets=bool(_without_sheet(dataset, run))))
        for run, dataset in zip(runs.values(), chosen, strict=True)
    ]
    for folder, run, dataset, identities in zip(folders, runs.values(), chosen, models, strict=True):
        with new_journal(folder) as journal:
            _fill(journal, run.model_copy(update={"dataset": dataset.source}), dataset, identities)
    return folders


@contextmanager
def new_journal(folder: RunFolder) -> Iterator[Journal]:
    """A journal that is filled out of sight and then moved into place: a run exists whole or not at all."""
    try:
        folder.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".new-", dir=folder.path.parent) as scratch:
            draft = RunFolder(Path(scratch, "run"))
            draft.path.mkdir()
            with write_journal(draft.journal, create=True) as journal, journal.atomic():
                versions = {"python": platform.python_version()} | {
                    name: version(name) for name in _LIBRARIES
                }
                journal.set(created=wall_clock(), versions=versions)
                set_status(journal, Status.STOPPED, "It has not started yet.")
                yield journal
            draft.path.rename(folder.path)  # fails if another process has just made a run of this name
    except OSError as error:
        raise WorkbenchError(
            f"The run {folder.path} can't be created: {error.strerror}.",
            "Choose another --name, or a --home that can be written.",
        ) from error


def _choose(dataset: Dataset, settings: RunSettings) -> Dataset:
    """The part of the dataset that the run uses."""
    known = [conversation.id for conversation in dataset.conversations]
    if unknown := [name for name in settings.conversations if name not in known]:
        listed = ", ".join(known[:20]) + (", …" if len(known) > 20 else "")
        raise WorkbenchError(f"The dataset has no conversation {unknown[0]!r}.", f"Choose from {listed}.")
    exams: dict[str, list[Question]] = {name: [] for name in settings.conversations or known}
    conversations = [conversation for conversation in dataset.conversations if conversation.id in exams]
    for question in dataset.questions:
        exams.get(question.conversation, []).append(question)
    questions = [q for c in conversations for q in spread(exams[c.id], settings.max_questions, settings.seed)]
    if not questions and not settings.learn_only:
        raise WorkbenchError(
            "There are no questions to ask.", "Add some to the dataset, or use --learn-only."
        )
    return replace(
        dataset,
        conversations=tuple(_with_chosen_sheet(conversation, settings) for conversation in conversations),
        questions=() if settings.learn_only else tuple(questions),
    )


def _with_chosen_sheet(conversation: Conversation, settings: RunSettings) -> Conversation:
    if settings.reads_sheets and settings.sheets == "dataset" and not conversation.facts:
        raise WorkbenchError(
            f"The conversation {conversation.id} has no facts for a character sheet.",
            "Add `facts` to it, or let a model write them with --set sheets=auto.",
        )
    return replace(conversation, facts=()) if settings.sheets == "model" else conversation


def _without_sheet(dataset: Dataset, settings: RunSettings) -> list[str]:
    return [c.id for c in dataset.conversations if settings.reads_sheets and not c.facts]


def _fill(journal: Journal, settings: RunSettings, dataset: Dataset, models: dict[str, Any]) -> None:
    for conversation in dataset.conversations:
        save_conversation(journal, conversation)
    save_questions(journal, dataset.questions)
    model_sheets = _without_sheet(dataset, settings)
    journal.set(
        settings=settings.model_dump(mode="json"),
        dataset={key: getattr(dataset, key) for key in ("source", "format", "sha256", "credit", "warnings")},
        conversations=[conversation.id for conversation in dataset.conversations],
        reads_sheets=settings.reads_sheets,
        model_sheets=model_sheets,
        models=models,
        prompts=prompt_versions(settings, writes_sheets=bool(model_sheets)),
    )
    journal.set(plan=count_steps(journal, settings))
