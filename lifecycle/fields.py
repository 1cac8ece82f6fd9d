"""A memory as flat fields of plain values, which is how databases hold it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from lifecycle.memory import Lane, Memory, MemoryStats, Note, Outcome, Tier


def to_fields(memory: Memory) -> dict[str, Any]:
    note, standing = memory.note, memory.standing
    return {
        "id": memory.id,
        "text": note.text,
        "lane": note.lane.value,
        "conversation": note.conversation,
        "sources": list(note.sources),
        "time": note.time and note.time.isoformat(),
        "tags": list(note.tags),
        "speaker": note.speaker,
        "session": note.session,
        "attributes": dict(note.attributes),
        "absorbs": list(note.absorbs),
        "tier": standing.tier.value,
        "score": standing.score,
        "uses": standing.uses,
        "success": float(standing.success),
        "outcomes": [outcome.value for outcome in standing.outcomes],
    }


def from_fields(fields: Mapping[str, Any]) -> Memory:
    """Fields that are empty may be missing."""
    note = Note(
        fields["text"],
        Lane(fields["lane"]),
        fields["conversation"],
        sources=tuple(fields.get("sources", ())),
        time=datetime.fromisoformat(fields["time"]) if fields.get("time") else None,
        tags=tuple(fields.get("tags", ())),
        speaker=fields.get("speaker"),
        session=fields.get("session"),
        attributes=fields.get("attributes", {}),
        absorbs=tuple(fields.get("absorbs", ())),
    )
    standing = MemoryStats(
        Tier(fields["tier"]),
        points=round(fields["score"] * 100),
        uses=fields["uses"],
        success=fields["success"],
        outcomes=tuple(map(Outcome, fields.get("outcomes", ()))),
    )
    return Memory(fields["id"], note, standing)
