"""What the phases of a run share: its journal, its models and its stores."""

import hashlib
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from lifecycle.chroma import ChromaFolder
from lifecycle.store import MemoryStore
from strategies.prompting import Templates
from workbench.config.settings import RunSettings
from workbench.engine.process import require_space
from workbench.journal.journal import Journal
from workbench.journal.memories import StoreLog
from workbench.journal.records import JournalCalls
from workbench.journal.steps import Step
from workbench.memory.aliases import alias
from workbench.memory.encoders import Encoders
from workbench.memory.session import MemorySession
from workbench.models.caches import ReplyCache
from workbench.models.client import ModelClient
from workbench.models.limiter import CallLimiter, CircuitBreaker
from workbench.models.pool import ChatModels
from workbench.plugins.names import BUILT_IN
from workbench.workspace import RunFolder

log = logging.getLogger(__name__)
SHARED = "shared"
_ONE_OPEN_FOLDER = threading.Lock()  # so that open files don't grow with the number of stores at work


@dataclass
class Run:
    folder: RunFolder
    journal: Journal
    settings: RunSettings
    templates: Templates
    chats: ChatModels
    limiter: CallLimiter
    cache: ReplyCache
    encoders: Encoders | None  # None if no store is opened
    problems: list[str]  # why it will end incomplete

    def client(self, step: Step, role: str, spec: str | None = None) -> ModelClient:
        settings, spec = self.settings, spec or self.settings.model_for(role)
        client = self.chats.client(
            spec, settings.chat, self.cache, self.limiter, settings.seed, step.key, role
        )
        return replace(client, calls=JournalCalls(self.journal))

    def check_can_continue(self, breaker: CircuitBreaker) -> None:
        """Raise if the next step should not begin."""
        self.limiter.pause()
        breaker.check()
        require_space(self.folder)

    def report(self, problem: str) -> None:
        log.warning("%s", problem)
        self.problems.append(problem)

    def stores(self) -> dict[str, list[str]]:
        """Each store's name, with the conversations that use it."""
        names: list[str] = self.journal.meta.conversations
        return {SHARED: names} if self.settings.shared_store else {name: [name] for name in names}

    @contextmanager
    def open_store(self, name: str, *, writable: bool) -> Iterator[tuple[MemorySession, StoreLog]]:
        assert self.encoders
        settings, events = self.settings, StoreLog(self.journal, name)
        path = self.folder.stores / _folder_name(name)
        with _ONE_OPEN_FOLDER:
            chroma = ChromaFolder(path, events.version(), events.restore)
            try:
                store = MemoryStore(name, chroma, settings.lifecycle, events if writable else None)
            finally:
                chroma.rest()
        if chroma.rebuilt and len(store):
            log.info("Rebuilt the store %s from the journal.", name)
        models = self.encoders.embedder, self.encoders.reranker
        names = hidden_names(self.journal, name, settings), scope(self.journal, name)
        yield MemorySession(settings, self.templates, store, *models, *names), events
        # An interruption skips this, and leaves a folder that a resume rebuilds from the journal.
        with _ONE_OPEN_FOLDER:
            try:
                store.flush()
            finally:
                chroma.rest()
        chroma.close(None if events.unsaved else events.version())


def scope(journal: Journal, store: str) -> str:
    """The same in a run, its resumes and its reexams, and in no other run."""
    return f"{journal.meta.scope}-{alias(store)}"


def hidden_names(journal: Journal, store: str, settings: RunSettings) -> list[str]:
    """None where a plugin stored the memories under their real ids, which it or its service may have kept."""
    if journal.meta.stored_under_real_names and journal.meta.stored_by not in BUILT_IN:
        return []
    return journal.meta.conversations if settings.shared_store else [store]


def _folder_name(store: str) -> str:
    """A dataset's ids may hold anything, and may differ only in case."""
    readable = re.sub(r"[^A-Za-z0-9]+", "-", store)[:40]
    return f"{readable}-{hashlib.sha256(store.encode()).hexdigest()[:8]}"
