"""Model calls in the journal. Each is committed as it arrives, ahead of its step, and replayed on resume."""

from dataclasses import asdict, dataclass

from workbench.journal.journal import Journal, wall_clock
from workbench.models.caller import Call
from workbench.models.chat import Failure

OK = "ok"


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
