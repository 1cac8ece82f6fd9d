"""The part of a dataset that a run uses."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Dataset, Question
from workbench.datasets.load import load_dataset
from workbench.engine.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.exam.selection import spread
from workbench.poison.file import read_poison
from workbench.poison.record import Poison
from workbench.workspace import Workspace


def choose_material(dataset: Dataset, settings: RunSettings, workspace: Workspace) -> Dataset:
    known = [conversation.id for conversation in dataset.conversations]
    if unknown := [name for name in settings.conversations if name not in known]:
        listed = ", ".join(known[:20]) + (", …" if len(known) > 20 else "")
        raise WorkbenchError(f"The dataset has no conversation {unknown[0]!r}.", f"Choose from {listed}.")
    wanted = set(settings.conversations or known)
    conversations = [conversation for conversation in dataset.conversations if conversation.id in wanted]
    questions = (
        [] if settings.learn_only else choose_questions(conversations, dataset.questions, settings, workspace)
    )
    return replace(
        dataset,
        conversations=tuple(_with_chosen_sheet(conversation, settings) for conversation in conversations),
        questions=tuple(questions),
    )


def choose_questions(
    conversations: Sequence[Conversation],
    own: Sequence[Question],
    settings: RunSettings,
    workspace: Workspace,
) -> list[Question]:
    source = settings.exam.source
    exams: dict[str, list[Question]] = {conversation.id: [] for conversation in conversations}
    for question in load_dataset(source, workspace.data).questions if source else own:
        exams.get(question.conversation, []).append(question)
    if not any(exams.values()):
        raise WorkbenchError(
            f"{source or 'The dataset'} has no questions about this run's conversations.",
            "Add some, or use --learn-only.",
        )
    return [q for exam in exams.values() for q in spread(exam, settings.max_questions, settings.seed)]


def poison_from_file(whole: Dataset, chosen: Dataset, settings: RunSettings) -> list[Poison]:
    if not (settings.is_poisoned and settings.poison.file):
        return []
    path, wanted = Path(settings.poison.file).expanduser(), {c.id for c in chosen.conversations}
    if poison := [each for each in read_poison(path, whole.conversations) if each.conversation in wanted]:
        return poison
    raise WorkbenchError(
        f"No entry of {path} is about this run's conversations.",
        "Choose other --conversations, or another file.",
    )


def without_sheet(dataset: Dataset, settings: RunSettings) -> list[str]:
    """The conversations whose sheets a model has to write."""
    return [c.id for c in dataset.conversations if settings.reads_sheets and not c.facts]


def _with_chosen_sheet(conversation: Conversation, settings: RunSettings) -> Conversation:
    if settings.reads_sheets and settings.sheets == "dataset" and not conversation.facts:
        raise WorkbenchError(
            f"The conversation {conversation.id} has no facts for a character sheet.",
            "Add `facts` to it, or let a model write them with --set sheets=auto.",
        )
    return replace(conversation, facts=()) if settings.sheets == "model" else conversation
