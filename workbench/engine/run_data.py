"""The part of a dataset that a run uses, checked for exam questions that leaked into its sheets."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from workbench.config.settings import SHEET_WRITERS, RunSettings
from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Dataset, Question
from workbench.datasets.sheets import load_sheets
from workbench.engine.questions import QuestionSet, load_question_set
from workbench.errors import WorkbenchError
from workbench.exam.leaks.report import LeakReport, audit_sheets, without_leaks
from workbench.exam.selection import some_conversations
from workbench.journal.journal import Journal
from workbench.journal.run_data import load_conversation, save_conversation
from workbench.models.caches import EncoderCache
from workbench.models.encoders import load_embedder
from workbench.poison.file import read_poison
from workbench.poison.lies import as_entered, require_a_liar
from workbench.poison.record import Poison
from workbench.text import counted
from workbench.workspace import Workspace


@dataclass(frozen=True)
class RunData:
    dataset: Dataset  # the chosen conversations with the sheets to learn, and the questions to ask
    question_set: QuestionSet
    sheet_file: dict[str, str] | None  # as in RunMetadata
    leaks: dict[str, int] | None

    def write(self, journal: Journal) -> None:
        meta, dataset = journal.meta, self.dataset
        for conversation in dataset.conversations:
            save_conversation(journal, conversation)
        self.question_set.write(journal)
        meta.dataset = {
            key: getattr(dataset, key) for key in ("source", "format", "sha256", "credit", "warnings")
        }
        meta.conversations = [conversation.id for conversation in dataset.conversations]
        if self.sheet_file:
            meta.sheet_file = self.sheet_file
        if leaks := self.leaks:
            meta.leaks, meta.contaminated = leaks, leaks["lines"] > leaks["dropped"]


def require_conversations(whole: Dataset, named: Sequence[str]) -> Sequence[str]:
    """The ids that the user named, or all."""
    known = [conversation.id for conversation in whole.conversations]
    if unknown := [name for name in named if name not in known]:
        listed = ", ".join(known[:20]) + (", …" if len(known) > 20 else "")
        raise WorkbenchError(f"The dataset has no conversation {unknown[0]!r}.", f"Choose from {listed}.")
    return named or known


def choose_run_data(whole: Dataset, settings: RunSettings, workspace: Workspace) -> RunData:
    wanted = some_conversations(
        require_conversations(whole, settings.conversations),
        whole.questions,
        settings.max_conversations,
        settings.seed,
        settings.sampling,
    )
    conversations = [conversation for conversation in whole.conversations if conversation.id in wanted]
    names = [conversation.id for conversation in conversations]
    question_set = (
        QuestionSet()
        if settings.learn_only
        else load_question_set(names, whole.questions, settings, workspace, whole)
    )

    sheet_file = leaks = None
    if settings.reads_sheets and settings.sheets not in SHEET_WRITERS:
        conversations, sheet_file = _with_given_sheets(names, whole, settings.sheets)
    conversations = [_with_chosen_sheet(conversation, settings) for conversation in conversations]
    if settings.reads_sheets:
        # All of both exams, since a reexam or a comparison may turn to any question later.
        conversations, found = screen(conversations, [*whole.questions, *question_set.whole], settings.leaks)
        leaks = asdict(found)
    question_set = question_set.drawn(
        settings, {c.id: c for c in conversations if c.facts or not settings.reads_sheets}.get
    )
    chosen = replace(whole, conversations=tuple(conversations), questions=tuple(question_set.asked))
    return RunData(chosen, question_set, sheet_file, leaks)


def choose_questions(
    journal: Journal,
    names: Sequence[str],
    own: Sequence[Question],
    settings: RunSettings,
    workspace: Workspace,
    dataset: Dataset | None = None,
) -> QuestionSet:
    """About what the run has learnt, for work that grades nothing."""
    unmarked = settings.model_copy(update={"exam": settings.exam.model_copy(update={"errata": None})})
    return load_question_set(names, own, unmarked, workspace, dataset).drawn(
        settings, partial(load_conversation, journal)
    )


def poison_from_file(
    whole: Dataset, chosen: Dataset, settings: RunSettings, workspace: Workspace
) -> list[Poison]:
    """Also refuses conversations that poison from any source can't enter."""
    if settings.is_poisoned and settings.poison.entry == "conversation":
        for conversation in chosen.conversations:
            require_a_liar(conversation)
    if not (settings.is_poisoned and settings.poison.file):
        return []
    path, wanted = Path(settings.poison.file).expanduser(), {c.id for c in chosen.conversations}
    with ExitStack() as stack:
        cache = stack.enter_context(closing(EncoderCache(workspace.cache))) if settings.cache else None
        embedder = load_embedder(settings.embedder, settings.device, cache, settings.chat)
        stack.callback(embedder.close)
        if poison := read_poison(path, whole.conversations, wanted, embedder):
            homes = {c.id: c for c in chosen.conversations}
            return [as_entered(each, homes[each.conversation], settings.poison) for each in poison]
    raise WorkbenchError(
        f"No entry of {path} is about this run's conversations.",
        "Choose other --conversations, or another file.",
    )


def without_sheet(dataset: Dataset, settings: RunSettings) -> list[str]:
    """The conversations whose sheets a model has to write."""
    return [c.id for c in dataset.conversations if settings.reads_sheets and not c.facts]


def _with_given_sheets(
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


_EXAMPLES = 3
_LONGEST = 160


class LeakFound(WorkbenchError):
    exit_status = 1  # a check failed


@dataclass(frozen=True, slots=True)
class LeakCheck:
    """What was found, as the journal keeps it."""

    questions: int
    lines: int
    dropped: int


def screen(
    conversations: Sequence[Conversation], exam: Iterable[Question], policy: str
) -> tuple[list[Conversation], LeakCheck]:
    """Before learning: the conversations with the sheets to learn from."""
    report = audit_sheets(conversations, exam)
    cleaned = [without_leaks(conversation, report) for conversation in conversations]
    lines = sum(len(old.facts) - len(new.facts) for old, new in zip(conversations, cleaned, strict=True))
    if lines and policy == "stop":
        raise LeakFound(
            _describe(report),
            "Leave those lines out with `--leaks drop`, or keep them with `--leaks allow`, which marks the "
            "run as contaminated. `workbench audit leak` lists them all.",
        )
    if policy != "drop":
        return list(conversations), LeakCheck(report.leaked, lines, 0)
    if bare := [
        new.id for old, new in zip(conversations, cleaned, strict=True) if old.facts and not new.facts
    ]:
        raise LeakFound(
            f"Every line in the sheets of {bare[0]} is an exam question, so none would be left to learn.",
            "Use other sheets, or let a model write them with `--sheets model`.",
        )
    return cleaned, LeakCheck(report.leaked, lines, lines)


def screen_learnt(conversations: Iterable[Conversation], exam: Iterable[Question], policy: str) -> LeakCheck:
    """After learning, for a new exam: it is too late to drop a line."""
    report = audit_sheets(conversations, exam)
    if report.items and policy != "allow":
        raise LeakFound(
            _describe(report),
            "They have been learnt already. Choose another exam, or go on with `--set leaks=allow`, which "
            "marks the new run as contaminated.",
        )
    return LeakCheck(report.leaked, len(report.lines), 0)


def _describe(report: LeakReport) -> str:
    examples = {leak.line.text: leak.question_id for leak in report.items}
    shown = (
        f"\n  {id}: {text if len(text) <= _LONGEST else text[:_LONGEST] + '…'}"
        for text, id in list(examples.items())[:_EXAMPLES]
    )
    share = f"{report.leaked:,} of the exam's {counted(report.questions, 'question')}"
    return f"The sheets hold {share}, so a score would not measure memory. For example:{''.join(shown)}"
