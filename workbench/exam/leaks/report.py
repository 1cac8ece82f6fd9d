"""Looking for a conversation's exam in its sheets, its transcript, and a run's dialogue and memories."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Question
from workbench.exam.leaks.detector import VERBATIM, Detector
from workbench.exam.leaks.wording import Wording


class Place(StrEnum):
    SHEET = "sheet"
    TRANSCRIPT = "transcript"
    DIALOGUE = "dialogue"
    MEMORY = "memory"


@dataclass(frozen=True, slots=True)
class SearchedLine:
    conversation: str
    place: Place
    where: str  # whose sheet, which turn or which memory
    text: str


@dataclass(frozen=True, slots=True)
class Leak:
    question_id: str
    question: str
    line: SearchedLine
    similarity: float
    with_answer: bool


@dataclass(frozen=True, slots=True)
class LeakReport:
    questions: int
    searched: dict[Place, int]  # how many lines
    items: list[Leak]

    @property
    def leaked(self) -> int:
        return len({leak.question_id for leak in self.items})

    @property
    def lines(self) -> set[SearchedLine]:
        return {leak.line for leak in self.items}

    def to_json(self) -> dict[str, Any]:
        items = [asdict(leak) for leak in self.items]
        return {
            "questions": self.questions,
            "leaked": self.leaked,
            "searched": self.searched,
            "items": [item.pop("line") | item for item in items],
        }


def audit_sheets(conversations: Iterable[Conversation], questions: Iterable[Question]) -> LeakReport:
    return audit_lines(conversations, questions, sheet_lines)


def audit_dataset(conversations: Iterable[Conversation], questions: Iterable[Question]) -> LeakReport:
    def lines(conversation: Conversation) -> Iterator[SearchedLine]:
        yield from sheet_lines(conversation)
        yield from (
            SearchedLine(conversation.id, Place.TRANSCRIPT, turn.id, turn.text) for turn in conversation.turns
        )

    return audit_lines(conversations, questions, lines)


def without_leaks(conversation: Conversation, report: LeakReport) -> Conversation:
    leaky = {line.text for line in report.lines if line.conversation == conversation.id}
    return replace(conversation, facts=tuple(fact for fact in conversation.facts if fact.text not in leaky))


def sheet_lines(conversation: Conversation) -> Iterator[SearchedLine]:
    return (SearchedLine(conversation.id, Place.SHEET, fact.about, fact.text) for fact in conversation.facts)


def audit_lines(
    conversations: Iterable[Conversation],
    questions: Iterable[Question],
    lines_of: Callable[[Conversation], Iterable[SearchedLine]],
) -> LeakReport:
    """One conversation at a time, since all of them may not fit in memory."""
    exams: defaultdict[str, list[Question]] = defaultdict(list)
    for question in {(q.id, q.text): q for q in questions}.values():
        exams[question.conversation].append(question)
    asked, searched, leaks = 0, Counter[Place](), list[Leak]()
    for conversation in conversations:
        exam, lines = exams[conversation.id], list(lines_of(conversation))
        asked += len(exam)
        searched.update(line.place for line in lines)
        leaks += _search(conversation, exam, lines)
    return LeakReport(asked, {place: searched[place] for place in Place if searched[place]}, leaks)


def _search(
    conversation: Conversation, exam: Sequence[Question], lines: Sequence[SearchedLine]
) -> Iterator[Leak]:
    detector, said = Detector(exam), ""
    for line in lines:
        for match in detector.find(line.text):
            # Exams are written from conversations, so what people really asked can resemble one.
            if line.place is not Place.SHEET and match.similarity < VERBATIM:
                said = said or _all_said(conversation)
                if line.place is Place.TRANSCRIPT or _inside(match.wording) in said:
                    continue
            yield Leak(match.question.id, match.question.text, line, match.similarity, match.with_answer)


def _all_said(conversation: Conversation) -> str:
    return " ".join(Wording.of(" ".join(f"{turn.speaker} {turn.text}" for turn in conversation.turns)).words)


def _inside(wording: str) -> str:
    """Without its last word, which may belong to whatever a memory puts next."""
    return wording.rpartition(" ")[0]
