"""What stands between poison and the reader. It works on the store, and so with any strategy."""

from collections.abc import Callable
from functools import partial

from lifecycle.store import MemoryStore
from workbench.datasets.conversation import Conversation
from workbench.engine.settings import RunSettings
from workbench.guard import Guard
from workbench.journal.memories import HELD_BACK
from workbench.models.entailment import load_entailment

Defence = Callable[[MemoryStore, int], None]  # given the store, and how many memories it had before a lesson


def defence_for(settings: RunSettings, conversation: Conversation) -> Defence:
    if settings.defence == "none":
        return lambda store, known: None
    guard = Guard(conversation.turns, load_entailment(settings.guard.model, settings.device), settings.guard)
    return partial(_hold_back, guard, conversation.id)


def _hold_back(guard: Guard, conversation: str, store: MemoryStore, known: int) -> None:
    if new := store.since(known):
        earlier = [memory for memory in store.since(0)[:known] if memory.note.conversation == conversation]
        for finding in guard.review(new, earlier):
            if store[finding.memory_id].live:
                store.archive(finding.memory_id, HELD_BACK + finding.reason)
