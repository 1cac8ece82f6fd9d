"""A run's stores, rebuilt in memory from its journal. The run is not changed, and may be running."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from lifecycle.store import InMemoryStorage, MemoryStore
from strategies.base import Query, Recall
from strategies.prompting import Templates
from workbench.config.settings import RunSettings
from workbench.engine.requirements import reply_cache
from workbench.engine.run import hidden_names, scope
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal
from workbench.journal.memories import StoreLog
from workbench.memory.encoders import Encoders
from workbench.memory.session import MemorySession
from workbench.models.caches import ReplyCache
from workbench.models.chat import CallFailed
from workbench.models.client import ModelClient
from workbench.models.limiter import CallLimiter
from workbench.models.pool import ChatModels
from workbench.workspace import Workspace


@dataclass(frozen=True)
class Replica:
    settings: RunSettings
    templates: Templates
    encoders: Encoders
    chats: ChatModels
    cache: ReplyCache

    def session(self, journal: Journal, name: str) -> MemorySession:
        records = InMemoryStorage(StoreLog(journal, name).restore())
        return self.session_on(MemoryStore(name, records, self.settings.lifecycle, None), journal, name)

    def session_on(self, store: MemoryStore, journal: Journal, name: str) -> MemorySession:
        settings, encoders = self.settings, self.encoders
        names = hidden_names(journal, name, settings), scope(journal, name)
        return MemorySession(settings, self.templates, store, encoders.embedder, encoders.reranker, *names)

    def client(self, limiter: CallLimiter, step: str, role: str) -> ModelClient:
        """Its calls are not recorded, and don't wait for a server that is down."""
        settings, spec = self.settings, self.settings.model_for(role)
        client = self.chats.client(spec, settings.chat, self.cache, limiter, settings.seed, step, role)
        return replace(client, options=settings.chat.model_copy(update={"outage_minutes": 0}))

    def recall(self, session: MemorySession, queries: Mapping[str, Query]) -> list[Recall]:
        """`queries` are keyed by step. An exam's step gets the replies that the exam got, from the cache."""
        if not session.selects:
            return session.recalls(list(queries.values()))
        settings, limiter = self.settings, CallLimiter(self.settings.concurrency)
        if "selector" in session.chats:
            self.client(limiter, "", "selector")  # checked once, before the threads need it

        def recall(step: str) -> Recall:
            return session.recall(queries[step], partial(self.client, limiter, step)).recall

        with ThreadPoolExecutor(settings.concurrency) as pool:
            try:
                return list(pool.map(recall, queries))
            except CallFailed as failed:
                raise WorkbenchError(
                    f"{settings.strategy} could not recall: {failed}",
                    "Check its model or service, and try again.",
                ) from failed
            finally:
                limiter.halt()


@contextmanager
def replica(
    settings: RunSettings,
    templates: Templates,
    workspace: Workspace,
    recorded: Mapping[str, Mapping[str, str]],
) -> Iterator[Replica]:
    """`recorded` holds the identities of the run's models."""
    with (
        closing(Encoders(settings, workspace)) as encoders,
        closing(reply_cache(settings, workspace)) as cache,
        ChatModels() as chats,
    ):
        for name, identity in encoders.identities.items():
            if name in recorded and recorded[name]["digest"] != identity.digest:
                raise WorkbenchError(
                    f"The model {name} has changed since the run, which would recall something else with it.",
                    "Restore the version that the run used, or start a new run.",
                )
        yield Replica(settings, templates, encoders, chats, cache)
