"""What a step records: model calls, dialogue and retrievals."""

from dataclasses import asdict, dataclass

from strategies.base import Query, Recall
from workbench.journal.calls import OK
from workbench.journal.journal import Journal, Row, wall_clock
from workbench.journal.steps import Step
from workbench.learning.feed import Exchange, Experience
from workbench.models.chat import Failure
from workbench.models.client import Call

_TURNS = """
    SELECT turn.*, coalesce(shown, '[]') AS shown FROM dialogue_turns AS turn
    LEFT JOIN retrievals USING (step) ORDER BY turn.rowid DESC LIMIT ?
"""


@dataclass(frozen=True)
class JournalCalls:
    journal: Journal

    def record(self, call: Call) -> None:
        row = {
            "step": call.step,
            "phase": call.step.partition(":")[0],
            "role": call.role,
            "model": call.model,
            "key": call.key,
            "status": call.failure or OK,
            "cached": call.cached,
            "error": call.error,
            "seconds": call.seconds,
            "at": wall_clock(),
            **asdict(call.request),
        }
        if reply := call.reply:
            row |= {"reply": reply.text, "thinking": reply.thinking or None}
            row |= {"prompt_tokens": reply.prompt_tokens, "reply_tokens": reply.reply_tokens}
        self.journal.put("llm_calls", [row])

    def attempts(self, key: str) -> list[tuple[Failure | None, str]]:
        rows = self.journal.rows("SELECT status, reply FROM llm_calls WHERE key = ? ORDER BY id", key)
        return [(None if row["status"] == OK else Failure(row["status"]), row["reply"] or "") for row in rows]


def save_exchange(journal: Journal, step: Step, position: int, experience: Experience) -> None:
    if experience.exchange:
        place = {"step": step.key, "conversation": step.conversation, "position": position}
        lesson = {"told": experience.told, "outcomes": experience.outcomes, "dropped": experience.dropped}
        journal.put(
            "dialogue_turns", [{**place, **asdict(experience.exchange), **lesson, "time": experience.time}]
        )


def dialogue_turns(journal: Journal, conversation: str) -> list[Row]:
    return journal.rows("SELECT * FROM dialogue_turns WHERE conversation = ? ORDER BY position", conversation)


def load_exchanges(journal: Journal, conversation: str) -> list[Exchange]:
    parts = ("speaker", "message", "reply", "reaction")
    return [Exchange(**{part: row[part] for part in parts}) for row in dialogue_turns(journal, conversation)]


def latest_turns(journal: Journal, count: int) -> list[Row]:
    """Turns of dialogue, newest first, each with the memories `shown` in it."""
    return journal.rows(_TURNS, count)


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
