"""What a resume may change about thinking. The run's settings stay, and each change is recorded."""

from collections.abc import Mapping
from typing import Any

from workbench.engine.settings import RunSettings
from workbench.journal.journal import Journal
from workbench.models.chat import Identity
from workbench.models.options import ROOM_TO_THINK


def with_room_to_think(journal: Journal, settings: RunSettings) -> RunSettings:
    """Room that one sitting raised holds for the later ones, unless they name their own."""
    room = first = journal.get("settings")["chat"]["thinking_tokens"]
    for change in journal.get("changes") or ():
        if change["what"] == ROOM_TO_THINK:
            room = change["after"]
    if settings.chat.thinking_tokens != first:
        _record(journal, ROOM_TO_THINK, room, settings.chat.thinking_tokens)
        return settings
    return settings.model_copy(update={"chat": settings.chat.model_copy(update={"thinking_tokens": room})})


def record_levels(journal: Journal, models: Mapping[str, Mapping[str, Any]]) -> None:
    """After an upgrade, a server may be sent a level that it wasn't sent before."""
    for spec, before in journal.get("models").items():
        if spec in models and journal.rows("SELECT 1 FROM llm_calls WHERE model = ? LIMIT 1", spec):
            asked = Identity(**before).think, Identity(**models[spec]).think
            _record(journal, f"the thinking asked of {spec}", *asked)


def _record(journal: Journal, what: str, before: object, after: object) -> None:
    if before != after:
        (calls,) = journal.column("SELECT count(*) FROM llm_calls")
        change = {"what": what, "before": before, "after": after, "calls": calls}
        journal.set(changes=[*(journal.get("changes") or ()), change])
