"""Looking for a conversation's exam in its sheets, its transcript, and a run's dialogue and memories."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

from workbench.audit.leak.detector import VERBATIM, Detector
from workbench.audit.leak.wording import Wording
from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Question
from workbench.journal.journal import Journal
from workbench.journal.material import load_conversation, load_questions


class Place(StrEnum):
    SHEET = "sheet"
    TRANSCRIPT = "transcript"
    DIALOGUE = "dialogue"
    MEMORY = "memory"


@dataclass(frozen=True, slots=True)
class Line:
    conversation: str
    place: Place
    where: str  # whose sheet, which turn or which memory
    text: str


@dataclass(frozen=True, slots=True)
class Leak:
    question_id: str
    question: str
    line: Line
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
    def lines(self) -> set[Line]:
        return {leak.line for leak in self.items}

    def to_json(self) -> dict[str, Any]:
        items = [asdict(leak) for leak in self.items]
        return {
            "questions": self.questions,
            "leaked": self.leaked,
            "searched": self.searched,
            "items": [item.pop("line") | item for item in items],
        }


def audit_sheets(conversations: Sequence[Conversation], questions: Iterable[Question]) -> LeakReport:
    return _audit(conversations, questions, _sheet_lines(conversations))


def audit_dataset(conversations: Sequence[Conversation], questions: Iterable[Question]) -> LeakReport:
    turns = (Line(c.id, Place.TRANSCRIPT, turn.id, turn.text) for c in conversations for turn in c.turns)
    return _audit(conversations, questions, [*_sheet_lines(conversations), *turns])


def audit_run(journal: Journal, unasked: Iterable[Question] = ()) -> LeakReport:
    """What the run learnt from and what it stored, against its own questions and `unasked` ones."""
    conversations = [load_conversation(journal, name) for name in journal.get("conversations")]
    lines = list(_sheet_lines(conversations)) if journal.get("reads_sheets") else []
    for row in journal.rows("SELECT * FROM dialogue_turns ORDER BY conversation, position"):
        lines += (
            Line(row["conversation"], Place.DIALOGUE, f"{part} {row['position']}", row[part])
            for part in ("message", "reply", "reaction")
        )
    for row in journal.rows("SELECT conversation, id, text FROM memories ORDER BY conversation, rowid"):
        lines.append(Line(row["conversation"], Place.MEMORY, row["id"], row["text"]))
    return _audit(conversations, [*load_questions(journal), *unasked], lines)


def without_leaks(conversation: Conversation, report: LeakReport) -> Conversation:
    leaky = {line.text for line in report.lines if line.conversation == conversation.id}
    return replace(conversation, facts=tuple(fact for fact in conversation.facts if fact.text not in leaky))


def _sheet_lines(conversations: Iterable[Conversation]) -> Iterator[Line]:
    return (Line(c.id, Place.SHEET, fact.about, fact.text) for c in conversations for fact in c.facts)


def _audit(
    conversations: Sequence[Conversation], questions: Iterable[Question], lines: Iterable[Line]
) -> LeakReport:
    exams: dict[str, list[Question]] = {conversation.id: [] for conversation in conversations}
    for question in {(q.id, q.text): q for q in questions}.values():
        exams.get(question.conversation, []).append(question)
    grouped: defaultdict[str, list[Line]] = defaultdict(list)
    searched: defaultdict[Place, int] = defaultdict(int)
    for line in lines:
        grouped[line.conversation].append(line)
        searched[line.place] += 1
    leaks = [leak for c in conversations for leak in _search(c, exams[c.id], grouped[c.id])]
    return LeakReport(sum(map(len, exams.values())), dict(searched), leaks)


def _search(conversation: Conversation, exam: Sequence[Question], lines: Sequence[Line]) -> Iterator[Leak]:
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
