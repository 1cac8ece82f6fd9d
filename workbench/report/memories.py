"""Memories as tables of plain text, for the command line and the dashboard alike."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from workbench.analysis.memories import ListedMemory, MemoryDetail
from workbench.journal.journal import Row
from workbench.report.table import Table

if TYPE_CHECKING:  # it imports Chroma
    from workbench.analysis.memories import Recalled


def listing(memories: Iterable[ListedMemory]) -> Table:
    rows = [(m.id, _kind(m), f"{m.score:.2f}", str(m.uses), m.labelled) for m in memories]
    return Table("Memories", ("Id", "Kind", "Score", "Uses", "Text"), rows, labels=5)


def memory_tables(detail: MemoryDetail) -> Iterator[Table]:
    if detail.attributes:
        kept = {"said by": detail.speaker} | detail.attributes
        yield Table("Attributes", ("Name", "Value"), [(k, _text(v)) for k, v in kept.items() if v], labels=2)
    if turns := [(t["id"], day(t["time"]), f"{t['speaker']}: {t['text']}") for t in detail.sources]:
        yield Table("Source turns", ("Turn", "Date", "Text"), turns, labels=3)
    rows = [
        (e["step"].partition(":")[2], day(e["time"]), f"{e['score']:.2f}", _event(e)) for e in detail.history
    ]
    yield Table("History", ("Step", "Date", "Score", "Event"), rows, labels=4)


def recall_tables(recalled: Sequence["Recalled"]) -> Iterator[Table]:
    for title, shown in (("Would be shown to the reader", True), ("Passed over", False)):
        rows = [
            (m.id, _kind(m), "" if m.score is None else f"{m.score:.3f}", m.text)
            for m in recalled
            if m.shown == shown
        ]
        if rows or shown:
            note = "" if rows else "Nothing: the store has no memory for it."
            yield Table(title, ("Id", "Kind", "Rank score", "Text"), rows, labels=4, note=note)


def day(time: str | None) -> str:
    return (time or "")[:10]


def _kind(memory: "ListedMemory | Recalled") -> str:
    return f"{memory.lane}, {memory.tier}" + ", poison" * memory.poison


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _event(event: Row) -> str:
    moved = f" to {event['tier']}" if event["change"] in ("promoted", "demoted") else ""
    return f"{event['change']}{moved}" + (f": {event['detail']}" if event["detail"] else "")
