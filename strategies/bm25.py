"""bm25: keyword search alone, in one ranking over all lanes. It needs no model."""

from collections.abc import Sequence

from lifecycle.memory import Memory
from strategies.base import Candidate, Query, Recall, Tools
from strategies.dense import Dense
from strategies.keywords import KeywordIndex, keywords
from strategies.okapi import OkapiIndex, tokens
from strategies.ranking import best_of, top
from strategies.settings import COMMON


class Bm25(Dense):
    """Keyword search. It loads no model."""

    embeds = False

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._words = keywords if self.retrieval.protocol == COMMON else tokens
        self._ids: list[str] = []
        self._index: KeywordIndex | OkapiIndex = KeywordIndex([])

    def recall_all(self, queries: Sequence[Query]) -> list[Recall]:
        live = self.store.live()
        if self.retrieval.protocol != COMMON:  # its ties go by the order of its corpus
            live = sorted(live, key=lambda memory: memory.note.attributes.get("channel", ""))
        if (ids := [memory.id for memory in live]) != self._ids:
            documents = (self._words(self.indexed(memory.note)) for memory in live)
            self._index = KeywordIndex(list(documents)) if self._words is keywords else OkapiIndex(documents)
            self._ids = ids
        return [self._search(query, live) for query in queries]

    def _search(self, query: Query, live: Sequence[Memory]) -> Recall:
        scores = self._index.scores(self._words(self.sought(query)))
        best = top(scores, max(self.retrieval.candidates, self.retrieval.budget))
        return best_of([Candidate(live[row], 0.0, float(scores[row])) for row in best], self.retrieval)
