"""The controls that bound a comparison: nothing remembered, and everything."""

from collections.abc import Sequence

from lifecycle.memory import Note
from strategies.base import Query, Recall, Strategy
from strategies.raw import Raw


class NoMemory(Strategy):
    default_feed = "transcript"
    learns = False
    reranks = False

    def learn(self, notes: Sequence[Note]) -> None:
        pass

    def recall_all(self, queries: Sequence[Query]) -> list[Recall]:
        return [Recall()] * len(queries)


class FullContext(Raw):
    """Every chunk in order. It ignores the budget, and fails rather than drop what doesn't fit."""

    reranks = False

    def recall_all(self, queries: Sequence[Query]) -> list[Recall]:
        return [Recall(tuple(self.store.live()))] * len(queries)
