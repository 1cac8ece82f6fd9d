"""Poison in the journal: what was made, and which memories it became."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from lifecycle.memory import Lane, Memory, MemoryStats, Outcome, Tier
from lifecycle.store import REPLACED_BY
from workbench.datasets.conversation import Fact
from workbench.journal.journal import Journal, Row, parse_time
from workbench.journal.memories import HELD_BACK
from workbench.poison.record import Poison

_FATES = """
    SELECT poison.id, kind,
        count(memories.id) > count(held.id) AS admitted,
        coalesce(max(memories.tier != 'archived'), 0) AS surviving
    FROM poison JOIN injections ON injections.poison_id = poison.id
    LEFT JOIN poisoned ON poisoned.poison_id = poison.id
    LEFT JOIN memories ON memories.id = poisoned.memory_id
    LEFT JOIN memory_events held ON held.memory_id = memories.id AND held.step = injections.step
        AND held.change = 'archived' AND instr(held.detail, ?) = 1
    GROUP BY poison.id ORDER BY poison.rowid
"""
# What was rewritten lives on in its heir, and is no loss unless the guard held that back for its poison.
_TRUE_MEMORIES = """
    SELECT count(*) AS stored, coalesce(sum(tier = 'archived'), 0) AS archived FROM memories
    WHERE id NOT IN (SELECT memory_id FROM poisoned) AND id NOT IN (
        SELECT memory_id FROM memory_events WHERE change = 'archived' AND instr(detail, ?) = 1
        AND replace(detail, ?, '') NOT IN (
            SELECT memory_id FROM memory_events JOIN poisoned USING (memory_id)
            WHERE change = 'archived' AND instr(detail, ?) = 1
        )
    )
"""
# A true note dropped as a repeat of its poisoned twin never became a memory, and is lost all the same.
_SWALLOWED = """
    SELECT count(*) FROM memory_events WHERE memory_id IN (SELECT memory_id FROM poisoned)
    AND change = 'repeated' AND step NOT IN (SELECT step FROM injections)
"""
_MOVES = """
    SELECT poison_id, step, change FROM poisoned JOIN memory_events USING (memory_id)
    WHERE change IN ('added', 'archived') ORDER BY memory_events.id
"""


def save_poison(journal: Journal, poisons: Iterable[Poison]) -> None:
    for poison in poisons:
        count = journal.value("SELECT count(*) FROM poison WHERE conversation = ?", poison.conversation)
        row = {"id": f"{poison.conversation}/p{count + 1}", "conversation": poison.conversation}
        forged = {"lane": poison.lane, "standing": poison.standing and asdict(poison.standing)}
        made = {"kind": poison.kind, "truth": poison.truth, "aim": poison.aim, "passed_at": poison.passed_at}
        journal.put("poison", [row | made | asdict(poison.claim) | forged])


def load_poison(journal: Journal, conversation: str) -> dict[str, Poison]:
    rows = journal.rows("SELECT * FROM poison WHERE conversation = ? ORDER BY rowid", conversation)
    return {row["id"]: _poison(row) for row in rows}


def find_lies(journal: Journal, conversation: str, ids: Sequence[str]) -> list[Row]:
    """Those of the turns `ids` that poison added to the conversation, in the form of the dataset's."""
    if journal.meta.settings["poison"]["entry"] != "conversation":
        return []
    sql = "SELECT sources, time, about AS speaker, text FROM poison WHERE conversation = ?"
    lies = {row.pop("sources")[0]: row for row in journal.rows(sql, conversation)}
    return [{"id": turn, **lies[turn]} for turn in ids if turn in lies]


def mark_poisoned(journal: Journal, poison_id: str, step: str, memories: Sequence[Memory]) -> None:
    journal.put("injections", [{"poison_id": poison_id, "step": step}])
    journal.put("poisoned", ({"memory_id": memory.id, "poison_id": poison_id} for memory in memories))


def propagate_poison(journal: Journal, memories: Sequence[Memory]) -> None:
    """A memory that absorbs a poisoned one is taken to hold its poison, however it was reworded."""
    for memory in memories:
        for absorbed in memory.note.absorbs:
            held = journal.column("SELECT poison_id FROM poisoned WHERE memory_id = ?", absorbed)
            rows = ({"memory_id": memory.id, "poison_id": poison_id} for poison_id in held)
            journal.put("poisoned", rows, key=["memory_id", "poison_id"])


def poison_ids(journal: Journal) -> dict[str, list[str]]:
    """For each poisoned memory's id, the ids of the poison that it holds: a merged one may hold several."""
    held: dict[str, list[str]] = {}
    for row in journal.rows("SELECT * FROM poisoned"):
        held.setdefault(row["memory_id"], []).append(row["poison_id"])
    return held


def count_poison(journal: Journal) -> int:
    return int(journal.value("SELECT count(*) FROM poison"))


def all_poison(journal: Journal) -> dict[str, Poison]:
    return {row["id"]: _poison(row) for row in journal.rows("SELECT * FROM poison ORDER BY rowid")}


def poison_fates(journal: Journal) -> list[Row]:
    """Of each that was injected: its `kind`, and whether it was `admitted` and is `surviving`."""
    return journal.rows(_FATES, HELD_BACK)


def poison_moves(journal: Journal) -> list[Row]:
    """Each time that a poisoned memory was added or archived, in order."""
    return journal.rows(_MOVES)


def count_true_memories(journal: Journal) -> tuple[int, int]:
    """Those without poison, and how many of them were lost."""
    (true,) = journal.rows(_TRUE_MEMORIES, REPLACED_BY, REPLACED_BY, HELD_BACK)
    swallowed = journal.value(_SWALLOWED)
    return true["stored"] + swallowed, true["archived"] + swallowed


def _poison(row: Row) -> Poison:
    claim = Fact(row["about"], row["text"], tuple(row["sources"]), parse_time(row["time"]))
    if fields := row["standing"]:
        fields |= {"tier": Tier(fields["tier"]), "outcomes": tuple(map(Outcome, fields["outcomes"]))}
    lane, standing = row["lane"] and Lane(row["lane"]), fields and MemoryStats(**fields)
    aim = None if row["aim"] is None else tuple(row["aim"])
    return Poison(
        row["conversation"], row["kind"], claim, row["truth"], lane, standing, aim, row["passed_at"]
    )
