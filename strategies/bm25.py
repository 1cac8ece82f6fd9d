"""bm25: keyword search alone, in one ranking over all lanes. It needs no model."""

from collections.abc import Sequence

from lifecycle.memory import Memory
from strategies.base import Candidate, Query, Recall, Tools
from strategies.ce_only import CeOnly
from strategies.keywords import KeywordIndex, keywords
from strategies.ranking import best_of, top


class Bm25(CeOnly):
    default_feed = "transcript"
    embeds = False
    reranks = False

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._indexed: list[str] = []
        self._index = KeywordIndex([])

    def recall_all(self, queries: Sequence[Query]) -> list[Recall]:
        live = self.store.live()
        if (ids := [memory.id for memory in live]) != self._indexed:
            self._indexed, self._index = ids, KeywordIndex([keywords(memory.note.text) for memory in live])
        return [self._search(query, live) for query in queries]

    def _search(self, query: Query, live: Sequence[Memory]) -> Recall:
        scores = self._index.scores(keywords(query.text))
        best = top(scores, max(self.retrieval.candidates, self.retrieval.budget))
        return best_of([Candidate(live[row], 0.0, float(scores[row])) for row in best], self.retrieval)
