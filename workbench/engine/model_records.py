"""Recording what changes about a run's models: their placement on the GPU, and their thinking."""

import logging
import threading
import time
from collections.abc import Mapping
from typing import Any

from workbench.config.settings import RunSettings
from workbench.journal.calls import call_counts, was_called
from workbench.journal.journal import Journal
from workbench.models.chat import ChatModel, Identity, Placed
from workbench.models.options import ROOM_TO_THINK

log = logging.getLogger(__name__)
_LOOK_SECONDS = 60


class Placements:
    def __init__(self, journal: Journal, checked: Mapping[str, Mapping[str, Any]]) -> None:
        self._journal = journal
        self._checked = checked
        self._lock = threading.Lock()
        self._due: dict[str, float] = {}

    def look(self, spec: str, model: ChatModel) -> None:
        """The latest warning stays until the process ends, since it explains the time that was lost."""
        if not (spec in self._checked and self._take_turn(spec) and isinstance(model, Placed)):
            return
        placement = model.placement()
        with self._journal.atomic():
            models = self._journal.meta.models
            details = models[spec]["details"]
            details |= placement.sizes
            if placement.warnings:
                for warning in placement.warnings:
                    if warning not in details["warnings"]:
                        log.warning("%s", warning)
                details["warnings"] = [*self._checked[spec]["details"]["warnings"], *placement.warnings]
            self._journal.meta.models = models

    def _take_turn(self, spec: str) -> bool:
        with self._lock:
            now = time.monotonic()
            if is_due := now >= self._due.get(spec, now):
                self._due[spec] = now + _LOOK_SECONDS
            return is_due


def with_room_to_think(journal: Journal, settings: RunSettings) -> RunSettings:
    """A limit that one resume raised holds for the later ones, unless they set their own."""
    room = first = journal.meta.settings["chat"]["thinking_tokens"]
    for change in journal.meta.changes:
        if change["what"] == ROOM_TO_THINK:
            room = change["after"]
    if settings.chat.thinking_tokens != first:
        _record(journal, ROOM_TO_THINK, room, settings.chat.thinking_tokens)
        return settings
    return settings.model_copy(update={"chat": settings.chat.model_copy(update={"thinking_tokens": room})})


def record_levels(journal: Journal, models: Mapping[str, Mapping[str, Any]]) -> None:
    """After an upgrade, a server may be sent a level that it wasn't sent before."""
    for spec, before in journal.meta.models.items():
        if spec in models and was_called(journal, spec):
            asked = Identity(**before).think, Identity(**models[spec]).think
            _record(journal, f"the thinking asked of {spec}", *asked)


def _record(journal: Journal, what: str, before: object, after: object) -> None:
    if before != after:
        change = {"what": what, "before": before, "after": after, "calls": call_counts(journal).total()}
        journal.meta.changes = [*journal.meta.changes, change]
