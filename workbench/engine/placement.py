"""Keeping a run's record of where its models are. A server may reload one off the GPU at any time."""

import logging
import threading
import time
from collections.abc import Mapping
from typing import Any

from workbench.journal.journal import Journal
from workbench.models.chat import ChatModel, Placed

log = logging.getLogger(__name__)
_LOOK_SECONDS = 60


class Placements:
    def __init__(self, journal: Journal, checked: Mapping[str, Mapping[str, Any]]) -> None:
        self._journal = journal
        self._checked = checked
        self._lock = threading.Lock()
        self._due: dict[str, float] = {}

    def look(self, spec: str, model: ChatModel) -> None:
        """The latest warning stays for the rest of the sitting, since it explains the time that was lost."""
        if not (spec in self._checked and self._take_turn(spec) and isinstance(model, Placed)):
            return
        placement = model.placement()
        with self._journal.atomic():
            models = self._journal.get("models")
            details = models[spec]["details"]
            details |= placement.sizes
            if placement.warnings:
                for warning in placement.warnings:
                    if warning not in details["warnings"]:
                        log.warning("%s", warning)
                details["warnings"] = [*self._checked[spec]["details"]["warnings"], *placement.warnings]
            self._journal.set(models=models)

    def _take_turn(self, spec: str) -> bool:
        with self._lock:
            now = time.monotonic()
            if is_due := now >= self._due.get(spec, now):
                self._due[spec] = now + _LOOK_SECONDS
            return is_due
