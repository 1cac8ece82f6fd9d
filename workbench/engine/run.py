"""What the phases of a run share: its journal, its models and its stores."""

import hashlib
import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from lifecycle.chroma import ChromaFolder
from lifecycle.store import MemoryStore
from strategies.base import Query, Recall, Strategy, Tools
from workbench.engine.encoders import Encoders
from workbench.engine.models import ChatModels
from workbench.engine.settings import RunSettings
from workbench.journal.calls import JournalCalls
from workbench.journal.journal import Journal
from workbench.journal.memories import StoreLog
from workbench.journal.retrievals import TimedRecall
from workbench.journal.steps import Step
from workbench.models.caller import Caller
from workbench.workspace import RunFolder

log = logging.getLogger(__name__)
SHARED = "shared"


@dataclass
class Run:
    folder: RunFolder
    journal: Journal
    settings: RunSettings
    chats: ChatModels
    encoders: Encoders
    problems: list[str] = field(default_factory=list)  # why it will end incomplete

    def caller(self, step: Step, role: str, spec: str | None = None) -> Caller:
        settings, spec = self.settings, spec or self.settings.model_for(role)
        model, _ = self.chats.get(spec, settings.chat)
        return Caller(model, spec, settings.chat, JournalCalls(self.journal), settings.seed, step.key, role)

    def report(self, problem: str) -> None:
        log.warning("%s", problem)
        self.problems.append(problem)

    def stores(self) -> dict[str, list[str]]:
        """Each store's name, with the conversations that use it."""
        names: list[str] = self.journal.get("conversations")
        return {SHARED: names} if self.settings.shared_store else {name: [name] for name in names}

    @contextmanager
    def open_store(self, name: str, *, writable: bool) -> Iterator[tuple[Strategy, StoreLog]]:
        settings, events = self.settings, StoreLog(self.journal, name)
        chroma = ChromaFolder(self.folder.stores / _folder_name(name), events.version(), events.restore)
        version = None  # after an interruption Chroma may lag behind the journal, so it stays unsealed
        try:
            store = MemoryStore(name, chroma, settings.lifecycle, events if writable else None)
            if chroma.rebuilt and len(store):
                log.info("Rebuilt the store %s from the journal.", name)
            tools = Tools(store, self.encoders.embedder, self.encoders.reranker, settings.retrieval)
            yield settings.strategy_class(tools), events
            version = events.version()
        finally:
            chroma.close(version)


def timed(recall: Callable[[Query], Recall], query: Query) -> TimedRecall:
    started = time.perf_counter()
    return TimedRecall(query, recall(query), time.perf_counter() - started)


def _folder_name(store: str) -> str:
    """A dataset's ids may hold anything, and may differ only in case."""
    readable = re.sub(r"[^A-Za-z0-9]+", "-", store)[:40]
    return f"{readable}-{hashlib.sha256(store.encode()).hexdigest()[:8]}"
