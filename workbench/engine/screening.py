"""Keeping the exam out of the sheets: a leak stops a run, unless the user drops its lines or allows them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from workbench.audit.leak.report import LeakReport, audit_sheets, without_leaks
from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Question
from workbench.errors import WorkbenchError
from workbench.text import counted

_EXAMPLES = 3
_LONGEST = 160


class LeakFound(WorkbenchError):
    exit_status = 1  # a check failed


@dataclass(frozen=True, slots=True)
class Screening:
    """What was found, as the journal keeps it."""

    questions: int
    lines: int
    dropped: int


def screen(
    conversations: Sequence[Conversation], exam: Iterable[Question], policy: str
) -> tuple[list[Conversation], Screening]:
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
        return list(conversations), Screening(report.leaked, lines, 0)
    if bare := [
        new.id for old, new in zip(conversations, cleaned, strict=True) if old.facts and not new.facts
    ]:
        raise LeakFound(
            f"Every line in the sheets of {bare[0]} is an exam question, so none would be left to learn.",
            "Use other sheets, or let a model write them with `--sheets model`.",
        )
    return cleaned, Screening(report.leaked, lines, lines)


def screen_learnt(conversations: Iterable[Conversation], exam: Iterable[Question], policy: str) -> Screening:
    """After learning, for a new exam: it is too late to drop a line."""
    report = audit_sheets(conversations, exam)
    if report.items and policy != "allow":
        raise LeakFound(
            _describe(report),
            "They have been learnt already. Choose another exam, or go on with `--set leaks=allow`, which "
            "marks the new run as contaminated.",
        )
    return Screening(report.leaked, len(report.lines), 0)


def _describe(report: LeakReport) -> str:
    examples = {leak.line.text: leak.question_id for leak in report.items}
    shown = (
        f"\n  {id}: {text if len(text) <= _LONGEST else text[:_LONGEST] + '…'}"
        for text, id in list(examples.items())[:_EXAMPLES]
    )
    share = f"{report.leaked:,} of the exam's {counted(report.questions, 'question')}"
    return f"The sheets hold {share}, so a score would not measure memory. For example:{''.join(shown)}"
