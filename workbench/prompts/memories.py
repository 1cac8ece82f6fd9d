"""Memories and dates as they appear in prompts. Ids stay out: in some datasets they give the answer away."""

from collections.abc import Sequence
from datetime import datetime

from lifecycle.memory import Lane, Memory, Note
from strategies.dates import spoken_date
from strategies.lines import said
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
        setting = _setting(memory.note)
        labels += [
            f"{word} {setting[key]}" for key, word in (("role", "as"), ("channel", "in")) if key in setting
        ]
        if metadata:
            labels += _record(memory, now)
        lines.append(f"- ({', '.join(labels)}) {memory.note.text}" if labels else f"- {memory.note.text}")
    return "\n".join(lines)


def list_passages(memories: Sequence[Memory]) -> str:
    return "\n\n".join(f"[{number}] {passage(memory.note)}" for number, memory in enumerate(memories, 1))


def passage(note: Note) -> str:
    """As GroupMemBench shows a message. Only one from a channel has its id, which replies point to."""
    setting = _setting(note)
    header = {
        "author": note.speaker,
        **{key: setting.get(key) for key in ("role", "channel", "phase", "topic")},
        "timestamp": note.time and note.time.isoformat(),
        "reply_to": setting.get("reply_to") if "channel" in setting else None,
        "id": ", ".join(note.sources) if "channel" in setting else None,
    }
    return " | ".join(f"{key}: {value}" for key, value in header.items() if value) + f"\n{said(note)}"


def _setting(note: Note) -> dict[str, str]:
    """What the dataset tells of a turn. Other notes' attributes are their strategy's own affair."""
    told = note.attributes.items() if note.lane is Lane.VERBATIM else ()
    return {key: " ".join(value.split()) for key, value in told if value and isinstance(value, str)}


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
