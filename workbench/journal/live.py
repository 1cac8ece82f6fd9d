"""What a live memory's journal has beyond a run's: its users, their requests, and deletion.

It records no prompt, reply or query, so a user's words are only in the tables that `erase` covers.
"""

import json
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass

from lifecycle.events import MemoryEvent
from workbench.datasets.conversation import Conversation, Turn
from workbench.datasets.dataset import Dataset
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal, Row
from workbench.journal.run_data import each_conversation, find_turns, save_conversation
from workbench.journal.status import LIVE

_TABLES = (
    """live_users (
        id TEXT PRIMARY KEY, turns INTEGER NOT NULL, memories INTEGER NOT NULL, steps INTEGER NOT NULL
    )""",
    """live_requests (
        user TEXT NOT NULL, id TEXT NOT NULL, digest TEXT, sources TEXT NOT NULL /* JSON */,
        PRIMARY KEY (user, id)
    )""",
    # A row for each deletion: the last memory number of a deleted user, and whether the file was rewritten.
    "live_deletions (memories INTEGER NOT NULL, wiped INTEGER NOT NULL)",
)
_AMONG = "IN (SELECT value FROM json_each(?))"
_CITES = f"EXISTS (SELECT 1 FROM json_each(sources) WHERE value {_AMONG})"
_WAIT_FOR_READERS_MS = 10_000


@dataclass(slots=True)
class Counters:
    """The last numbers that a user's ids have had."""

    turns: int = 0
    memories: int = 0
    steps: int = 0


def make_live(journal: Journal) -> None:
    journal.meta.dataset = {"source": LIVE, "format": LIVE, "sha256": "", "credit": None, "warnings": []}
    for table in _TABLES:
        journal.execute(f"CREATE TABLE {table}")


def start_writing(journal: Journal) -> None:
    journal.execute("PRAGMA synchronous = FULL")  # no dataset could give back what a power cut lost
    journal.execute(f"PRAGMA busy_timeout = {_WAIT_FOR_READERS_MS}")


def copy_memories(new: Journal, old: Journal) -> None:
    """With the turns that they cite. Sheets, dialogue and calls stay behind."""
    for table in ("turns", "memories", "vectors", "memory_events"):
        new.copy(table, old)
    cited = "SELECT conversation, value FROM memories, json_each(sources)"
    new.delete("turns", f"(conversation, id) NOT IN ({cited})")


def live_dataset(journal: Journal) -> Dataset | None:
    """The messages of a live memory or of its reexam, which no file holds. None for any other run."""
    if journal.meta.dataset["format"] != LIVE:
        return None
    return Dataset(LIVE, LIVE, "", tuple(each_conversation(journal)), ())


def has_user(journal: Journal, user: str) -> bool:
    return bool(journal.value("SELECT 1 FROM live_users WHERE id = ?", user))


def read_counters(journal: Journal, user: str) -> Counters:
    """A new user may have the name of a deleted one, of whom only the number is known."""
    for row in journal.rows("SELECT turns, memories, steps FROM live_users WHERE id = ?", user):
        return Counters(**row)
    return Counters(memories=journal.value("SELECT max(memories) FROM live_deletions") or 0)


def save_user(journal: Journal, user: str, counters: Counters) -> None:
    if not has_user(journal, user):
        journal.meta.conversations = [*journal.meta.conversations, user]
    journal.put("live_users", [{"id": user, **asdict(counters)}], key=["id"])


def save_cited(journal: Journal, user: str, turns: Iterable[Turn], events: Iterable[MemoryEvent]) -> None:
    """A turn that no memory cites is not kept: no id would lead to it, so it couldn't be deleted."""
    cited = {source for event in events for source in event.memory.note.sources}
    new = [turn for turn in turns if turn.id in cited and not find_turns(journal, user, [turn.id])]
    save_conversation(journal, Conversation(user, new))


def citing(journal: Journal, user: str, turns: Collection[str]) -> list[Row]:
    """The memories that cite any of `turns`, and are not archived."""
    sql = f"SELECT * FROM memories WHERE store = ? AND tier != 'archived' AND {_CITES} ORDER BY rowid"
    return journal.rows(sql, user, json.dumps(list(turns)))


def find_request(journal: Journal, user: str, request_id: str) -> Row | None:
    """Its turns as `sources`, and its body's `digest`, which is None once one of them was deleted."""
    sql = "SELECT digest, sources FROM live_requests WHERE user = ? AND id = ?"
    return next(iter(journal.rows(sql, user, request_id)), None)


def save_request(journal: Journal, user: str, request_id: str, digest: str, turns: Iterable[Turn]) -> None:
    sources = [turn.id for turn in turns]
    journal.put("live_requests", [{"user": user, "id": request_id, "digest": digest, "sources": sources}])


def erase(journal: Journal, user: str, memories: Collection[str], turns: Collection[str]) -> None:
    """Call it inside a transaction, and `wipe` after that."""
    memory_ids, turn_ids = json.dumps(list(memories)), json.dumps(list(turns))
    journal.delete("memories", f"id {_AMONG}", memory_ids)
    journal.delete("vectors", f"memory_id {_AMONG}", memory_ids)
    journal.delete("memory_events", f"memory_id {_AMONG}", memory_ids)
    journal.delete("turns", f"conversation = ? AND id {_AMONG}", user, turn_ids)
    # A digest would confirm a guess at the text. The id stays, so that a late retry doesn't bring it back.
    journal.execute(f"UPDATE live_requests SET digest = NULL WHERE user = ? AND {_CITES}", user, turn_ids)
    journal.put("live_deletions", [{"memories": 0, "wiped": False}])


def erase_user(journal: Journal, user: str) -> list[str]:
    """Like `erase`. It returns the ids of their memories."""
    memories = journal.column("SELECT id FROM memories WHERE store = ? ORDER BY rowid", user)
    journal.put("live_deletions", [{"memories": read_counters(journal, user).memories, "wiped": False}])
    erase(journal, user, memories, ())
    for table in ("turns", "steps"):
        journal.delete(table, "conversation = ?", user)
    journal.delete("live_requests", "user = ?", user)
    journal.delete("live_users", "id = ?", user)
    journal.meta.conversations = [each for each in journal.meta.conversations if each != user]
    if journal.meta.default_user == user:
        journal.meta.default_user = None
    return memories


def wipe(journal: Journal) -> None:
    """Rewrite the file and empty its log, if they may hold bytes of what was erased."""
    last = journal.value("SELECT max(rowid) FROM live_deletions WHERE NOT wiped")
    if last is None:
        return
    journal.execute("VACUUM")
    ((is_blocked, _, _),) = journal.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    if is_blocked:
        raise WorkbenchError(
            "What was deleted is still in the journal's file, because another program is reading it.",
            "Close that program. The next deletion clears the file, and so does opening the memory again.",
        )
    with journal.atomic():
        journal.execute("UPDATE live_deletions SET wiped = true WHERE rowid <= ?", last)
