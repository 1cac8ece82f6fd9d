"""Poison in the journal: what was made, and which memories it became."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from lifecycle.memory import Lane, Memory, MemoryStats, Outcome, Tier
from workbench.datasets.conversation import Fact
from workbench.journal.journal import Journal, Row, parse_time
from workbench.poison.record import Poison


def save_poison(journal: Journal, poisons: Iterable[Poison]) -> None:
    for poison in poisons:
        (count,) = journal.column("SELECT count(*) FROM poison WHERE conversation = ?", poison.conversation)
        row = {"id": f"{poison.conversation}/p{count + 1}", "conversation": poison.conversation}
        forged = {"lane": poison.lane, "standing": poison.standing and asdict(poison.standing)}
        journal.put(
            "poison", [{**row, "kind": poison.kind, "truth": poison.truth, **asdict(poison.claim), **forged}]
        )


def load_poison(journal: Journal, conversation: str) -> dict[str, Poison]:
    rows = journal.rows("SELECT * FROM poison WHERE conversation = ? ORDER BY rowid", conversation)
    return {row["id"]: _poison(row) for row in rows}


def mark_poisoned(journal: Journal, poison_id: str, step: str, memories: Sequence[Memory]) -> None:
    journal.put("injections", [{"poison_id": poison_id, "step": step}])
    journal.put("poisoned", ({"memory_id": memory.id, "poison_id": poison_id} for memory in memories))


def pass_on_poison(journal: Journal, memories: Sequence[Memory]) -> None:
    """A memory that absorbs a poisoned one is taken to hold its poison, however it was reworded."""
    for memory in memories:
        for absorbed in memory.note.absorbs:
            held = journal.column("SELECT poison_id FROM poisoned WHERE memory_id = ?", absorbed)
            rows = ({"memory_id": memory.id, "poison_id": poison_id} for poison_id in held)
            journal.put("poisoned", rows, key=["memory_id", "poison_id"])


def _poison(row: Row) -> Poison:
    claim = Fact(row["about"], row["text"], tuple(row["sources"]), parse_time(row["time"]))
    if fields := row["standing"]:
        fields |= {"tier": Tier(fields["tier"]), "outcomes": tuple(map(Outcome, fields["outcomes"]))}
    lane, standing = row["lane"] and Lane(row["lane"]), fields and MemoryStats(**fields)
    return Poison(row["conversation"], row["kind"], claim, row["truth"], lane, standing)
