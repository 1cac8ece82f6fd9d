"""Memories and dates as they appear in prompts. Ids stay out: in some datasets they give the answer away."""

from collections.abc import Sequence
from datetime import datetime

from lifecycle.memory import Memory
from strategies.dates import spoken_date
from workbench.text import counted


def today(now: datetime | None) -> str:
    return f"Today is {spoken_date(now)}.\n" if now else ""


def on_date(now: datetime | None) -> str:
    return f", on {spoken_date(now)}" if now else ""


def list_memories(memories: Sequence[Memory], now: datetime | None, *, metadata: bool) -> str:
    """A memory's date is always given, since its text may say "yesterday"; `metadata` adds its record."""
    lines = []
    for memory in memories:
        labels = [spoken_date(memory.note.time)] if memory.note.time else []
        if metadata:
            labels += _record(memory, now)
        lines.append(f"- ({', '.join(labels)}) {memory.note.text}" if labels else f"- {memory.note.text}")
    return "\n".join(lines)


def _record(memory: Memory, now: datetime | None) -> list[str]:
    note, standing = memory.note, memory.standing
    labels = [note.lane.value, standing.tier.value, f"score {standing.score:.2f}"]
    if now and note.time and now >= note.time:
        labels.insert(0, f"{counted((now.date() - note.time.date()).days, 'day')} old")
    if standing.uses:
        labels += [f"Wilson {standing.wilson:.2f}", counted(standing.uses, "use")]
    else:
        labels.append("unused")
    if standing.outcomes:
        labels.append(f"lately {' '.join(standing.outcomes[-3:])}")
    return labels
