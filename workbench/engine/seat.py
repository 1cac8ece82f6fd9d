"""A strategy at work on one store."""

import time
from collections.abc import Iterable, Sequence

from lifecycle.memory import Note
from lifecycle.store import MemoryStore
from strategies.base import Query, Recall, Tools
from strategies.prompting import Templates
from strategies.protocols import Embedder, Reranker
from workbench.engine.aliases import AliasedStore, Aliases
from workbench.engine.chats import Cast, StrategyChats
from workbench.engine.settings import RunSettings
from workbench.journal.retrievals import TimedRecall


class Seat:
    """All that passes to or from the strategy goes through here. `store` has the real names."""

    def __init__(
        self,
        settings: RunSettings,
        templates: Templates,
        store: MemoryStore,
        embedder: Embedder,
        reranker: Reranker | None,
        hidden: Iterable[str],
        scope: str = "",
    ) -> None:
        """`hidden` are the names that the strategy knows by aliases."""
        self.store, self._aliases = store, Aliases(hidden)
        seen = AliasedStore(store, self._aliases)
        self.chats = StrategyChats(settings.strategy_roles)
        tools = Tools(
            seen,
            embedder,
            reranker,
            settings.strategy_retrieval,
            settings.options,
            self.chats,
            scope,
            templates,
        )
        self.strategy = settings.strategy_class(tools)

    @property
    def selects(self) -> bool:
        """Whether recall calls a model or a service, and so can fail. Questions are then taken singly."""
        return "selector" in self.chats or self.strategy.remote

    def learn(self, notes: Sequence[Note]) -> None:
        self.strategy.learn(list(map(self._aliases.hide_note, notes)))

    def recall(self, query: Query, cast: Cast) -> TimedRecall:
        with self.chats.serving(cast):
            return self.recall_all([query])[0]

    def recalls(self, queries: Sequence[Query]) -> list[Recall]:
        return list(map(self._aliases.reveal_recall, self.strategy.recall_all(queries)))

    def recall_all(self, queries: Sequence[Query]) -> list[TimedRecall]:
        began = time.perf_counter()
        recalls = self.recalls(queries)
        seconds = (time.perf_counter() - began) / len(queries)
        return [TimedRecall(query, recall, seconds) for query, recall in zip(queries, recalls, strict=True)]
