"""A strategy at work on one store."""

import time
from collections.abc import Sequence

from lifecycle.store import MemoryStore
from strategies.base import Query, Tools
from strategies.prompting import Templates
from strategies.protocols import Embedder, Reranker
from workbench.engine.chats import Cast, StrategyChats
from workbench.engine.settings import RunSettings
from workbench.journal.retrievals import TimedRecall


class Seat:
    def __init__(
        self,
        settings: RunSettings,
        templates: Templates,
        store: MemoryStore,
        embedder: Embedder,
        reranker: Reranker | None,
        scope: str = "",
    ) -> None:
        self.chats = StrategyChats(settings.strategy_roles)
        tools = Tools(
            store, embedder, reranker, settings.retrieval, settings.options, self.chats, scope, templates
        )
        self.strategy = settings.strategy_class(tools)

    @property
    def selects(self) -> bool:
        """Whether recall calls a model or a service, and so can fail. Questions are then taken singly."""
        return "selector" in self.chats or self.strategy.remote

    def recall(self, query: Query, cast: Cast) -> TimedRecall:
        with self.chats.serving(cast):
            return self.recall_all([query])[0]

    def recall_all(self, queries: Sequence[Query]) -> list[TimedRecall]:
        began = time.perf_counter()
        recalls = self.strategy.recall_all(queries)
        seconds = (time.perf_counter() - began) / len(queries)
        return [TimedRecall(query, recall, seconds) for query, recall in zip(queries, recalls, strict=True)]
