"""The controls that bound a comparison: nothing remembered, and everything."""

from collections.abc import Sequence

from lifecycle.memory import Note
from strategies.base import Query, Recall, Strategy
from strategies.raw import Raw


class NoMemory(Strategy):
    """A control that recalls nothing: what the reader gets right by guessing."""

    default_feed = "transcript"
    learns = False
    reranks = False

    def learn(self, notes: Sequence[Note]) -> None:
        pass

    def recall_all(self, queries: Sequence[Query]) -> list[Recall]:
        return [Recall()] * len(queries)


class FullContext(Raw):
    """A control that shows everything, whatever the budget. It fails rather than drop what doesn't fit."""

    shows_instead = "the whole store"
    reranks = False

    def recall_all(self, queries: Sequence[Query]) -> list[Recall]:
        return [Recall(tuple(self.store.live()))] * len(queries)
