"""One question in full: its evidence, what the reader was shown, and what was passed over."""

from dataclasses import dataclass
from difflib import get_close_matches

from workbench.analysis.misses import Cause, Provenance
from workbench.analysis.questions import QuestionResult, read_results
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal, Row

SHOWN = "shown"


@dataclass(frozen=True, slots=True)
class SeenMemory:
    id: str
    lane: str
    tier: str
    text: str
    sources: list[str]
    from_evidence: bool


@dataclass(frozen=True, slots=True)
class RankedMemory:
    rank: int  # within its lane, from 1
    similarity: float
    score: float  # what it was ranked on
    shown: bool
    memory: SeenMemory


@dataclass(frozen=True, slots=True)
class EvidenceTurn:
    id: str
    speaker: str
    time: str | None
    text: str
    fate: str | None  # SHOWN, or the Cause that stopped it; None until the question is asked
    memories: list[SeenMemory]  # all that came from it


@dataclass(frozen=True, slots=True)
class QuestionDetail:
    result: QuestionResult
    trap: str | None
    evidence: list[EvidenceTurn]
    shown: list[SeenMemory]
    candidates: dict[str, list[RankedMemory]]  # by lane, best first; the controls have none
    retrieval_seconds: float | None


def read_detail(journal: Journal, question_id: str, grader: str) -> QuestionDetail:
    question = _find(journal, question_id)
    nothing: Row = {"shown": [], "candidates": [], "seconds": None}
    retrieval = next(
        iter(journal.rows("SELECT * FROM retrievals WHERE question_id = ?", question_id)), nothing
    )
    shown = [_seen(memory, question) for memory in retrieval["shown"]]
    shown_ids = {memory.id for memory in shown}

    candidates: dict[str, list[RankedMemory]] = {}
    for each in retrieval["candidates"]:
        lane, memory = candidates.setdefault(each["lane"], []), _stored(journal, each["id"], question)
        ranked = RankedMemory(
            len(lane) + 1, each["similarity"], each["score"], memory.id in shown_ids, memory
        )
        lane.append(ranked)
    return QuestionDetail(
        next(result for result in read_results(journal, grader) if result.id == question_id),
        question["trap"],
        _evidence(journal, question),
        shown,
        candidates,
        retrieval["seconds"],
    )


def _find(journal: Journal, question_id: str) -> Row:
    for question in journal.rows("SELECT * FROM questions WHERE id = ?", question_id):
        return question
    close = get_close_matches(question_id, journal.column("SELECT id FROM questions"), n=1, cutoff=0.3)
    raise WorkbenchError(
        f"The run has no question {question_id!r}.",
        "".join(f"Did you mean {name}? " for name in close) + "`workbench questions RUN` lists the ids.",
    )


def _evidence(journal: Journal, question: Row) -> list[EvidenceTurn]:
    provenance, conversation = Provenance(journal), question["conversation"]
    fates = {turn: SHOWN if f is Cause.MISREAD else f for turn, f in provenance.fates(question).items()}
    sql = "SELECT id, speaker, time, text FROM turns WHERE conversation = ? AND id = ?"
    return [
        EvidenceTurn(
            **row,
            fate=fates.get(turn),
            memories=[_stored(journal, each, question) for each in provenance.memory_ids(conversation, turn)],
        )
        for turn in question["evidence"]
        for row in journal.rows(sql, conversation, turn)
    ]


def _stored(journal: Journal, memory_id: str, question: Row) -> SeenMemory:
    (memory,) = journal.rows("SELECT * FROM memories WHERE id = ?", memory_id)
    return _seen(memory, question)


def _seen(memory: Row, question: Row) -> SeenMemory:
    same_conversation = memory["conversation"] == question["conversation"]
    from_evidence = same_conversation and any(turn in question["evidence"] for turn in memory["sources"])
    return SeenMemory(
        memory["id"], memory["lane"], memory["tier"], memory["text"], memory["sources"], from_evidence
    )
