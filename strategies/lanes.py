"""Recall by lanes: each gathers a pool, the reranker orders it, and the lanes share the budget."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from lifecycle.memory import Lane, Memory
from strategies.base import Candidate, Query, Recall, Strategy

Hit = tuple[Memory, float]  # with its cosine similarity to the query


class LaneStrategy(Strategy):
    def recall(self, query: Query) -> Recall:
        vector = self.embedder.embed([query.text])[0]
        size = max(self.retrieval.candidates, self.retrieval.budget)
        pools = [list(islice(self.order(query, self.store.nearest(vector, lane)), size)) for lane in Lane]
        ranked = [self._rank(query, pool) for pool in pools if pool]
        # Dealing in turn lets a lane that runs short give its slots to the others.
        dealt = filter(None, chain.from_iterable(zip_longest(*ranked)))
        chosen = {candidate.memory.id for candidate in islice(dealt, self.retrieval.budget)}
        candidates = tuple(chain.from_iterable(ranked))
        return Recall(tuple(c.memory for c in candidates if c.memory.id in chosen), candidates)

    def order(self, query: Query, nearest_first: Iterator[Hit]) -> Iterator[Hit]:
        """The order in which a lane's memories enter its pool."""
        return nearest_first

    def _rank(self, query: Query, pool: Sequence[Hit]) -> list[Candidate]:
        memories, similarities = zip(*pool, strict=True)
        scores = list(similarities)
        if self.reranker:
            scores = self.reranker.score(query.text, [memory.note.text for memory in memories])
        if weight := self.retrieval.wilson_weight:
            # Logits have no fixed range, so they are spread over 0 to 1 before they are blended.
            relevance = (np.array(scores) - min(scores)) / (np.ptp(scores) or 1)
            trust = np.array([memory.standing.wilson for memory in memories])
            scores = ((1 - weight) * relevance + weight * trust).tolist()
        return sorted(map(Candidate, memories, similarities, scores), key=lambda c: -c.score)
