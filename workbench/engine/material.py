"""The part of a dataset that a run uses."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Dataset, Question
from workbench.datasets.sheets import load_sheets
from workbench.engine.paper import Paper, set_paper
from workbench.engine.screening import screen
from workbench.engine.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.exam.selection import some_conversations
from workbench.journal.journal import Journal
from workbench.journal.material import load_conversation
from workbench.poison.file import read_poison
from workbench.poison.record import Poison
from workbench.workspace import Workspace

SHEET_WRITERS = ("auto", "dataset", "model")  # any other value of `sheets` is a path


@dataclass(frozen=True)
class Material:
    dataset: Dataset  # the chosen conversations with the sheets to learn, and the questions to ask
    paper: Paper
    entries: dict[str, Any]  # for the journal: where the sheets came from, and what leaked into them


def choose_material(whole: Dataset, settings: RunSettings, workspace: Workspace) -> Material:
    known = [conversation.id for conversation in whole.conversations]
    if unknown := [name for name in settings.conversations if name not in known]:
        listed = ", ".join(known[:20]) + (", …" if len(known) > 20 else "")
        raise WorkbenchError(f"The dataset has no conversation {unknown[0]!r}.", f"Choose from {listed}.")
    wanted = some_conversations(
        settings.conversations or known,
        whole.questions,
        settings.max_conversations,
        settings.seed,
        settings.sampling,
    )
    conversations = [conversation for conversation in whole.conversations if conversation.id in wanted]
    names = [conversation.id for conversation in conversations]
    paper = Paper() if settings.learn_only else set_paper(names, whole.questions, settings, workspace)

    entries: dict[str, Any] = {}
    if settings.reads_sheets and settings.sheets not in SHEET_WRITERS:
        conversations, entries["sheet_file"] = _with_brought_sheets(names, whole, settings.sheets)
    conversations = [_with_chosen_sheet(conversation, settings) for conversation in conversations]
    if settings.reads_sheets:
        # All of both exams, since a reexam or a comparison may turn to any question later.
        conversations, found = screen(conversations, [*whole.questions, *paper.whole], settings.leaks)
        entries |= {"leaks": asdict(found), "contaminated": found.lines > found.dropped}
    paper = paper.drawn(
        settings, {c.id: c for c in conversations if c.facts or not settings.reads_sheets}.get
    )
    chosen = replace(whole, conversations=tuple(conversations), questions=tuple(paper.asked))
    return Material(chosen, paper, entries)


def choose_questions(
    journal: Journal,
    names: Sequence[str],
    own: Sequence[Question],
    settings: RunSettings,
    workspace: Workspace,
) -> Paper:
    """About what the run has learnt, for work that grades nothing."""
    unmarked = settings.model_copy(update={"exam": settings.exam.model_copy(update={"errata": None})})
    return set_paper(names, own, unmarked, workspace).drawn(settings, partial(load_conversation, journal))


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


def _with_brought_sheets(
    names: Sequence[str], whole: Dataset, source: str
) -> tuple[list[Conversation], dict[str, str]]:
    sheets = load_sheets(source, whole.conversations)
    if lacking := [name for name in names if name not in sheets.conversations]:
        raise WorkbenchError(
            f"{sheets.source} has no sheet for {lacking[0]}, and one run doesn't mix sheets of two origins.",
            f"Add one, or use --conversations {','.join(list(sheets.conversations)[:20])}.",
        )
    return [sheets.conversations[name] for name in names], {"source": sheets.source, "sha256": sheets.sha256}


def _with_chosen_sheet(conversation: Conversation, settings: RunSettings) -> Conversation:
    if settings.reads_sheets and settings.sheets == "dataset" and not conversation.facts:
        raise WorkbenchError(
            f"The conversation {conversation.id} has no facts for a character sheet.",
            "Add `facts` to it, or let a model write them with --set sheets=auto.",
        )
    return replace(conversation, facts=()) if settings.sheets == "model" else conversation
