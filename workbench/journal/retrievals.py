"""What was recalled, for a question or a turn of dialogue: the memories shown and every candidate."""

from dataclasses import dataclass

from strategies.base import Query, Recall
from workbench.journal.journal import Journal
from workbench.journal.steps import Step


@dataclass(frozen=True, slots=True)
class TimedRecall:
    query: Query
    recall: Recall
    seconds: float


def save_retrieval(journal: Journal, step: Step, timed: TimedRecall, question_id: str | None = None) -> None:
    shown = [
        {
            "id": memory.id,
            "lane": memory.note.lane,
            "tier": memory.standing.tier,
            "score": memory.standing.score,
            "conversation": memory.note.conversation,
            "sources": memory.note.sources,
            "text": memory.note.text,
        }
        for memory in timed.recall.shown
    ]
    candidates = [
        {
            "id": candidate.memory.id,
            "lane": candidate.memory.note.lane,
            "similarity": round(candidate.similarity, 4),
            "score": round(candidate.score, 4),
        }
        for candidate in timed.recall.candidates
    ]
    row = {"step": step.key, "conversation": step.conversation, "question_id": question_id}
    found = {"shown": shown, "candidates": candidates, "remarks": timed.recall.remarks}
    journal.put(
        "retrievals", [{**row, "query": timed.query.text, "seconds": timed.seconds, **found}], key=["step"]
    )
