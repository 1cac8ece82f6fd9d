"""The distinct arguments of a store's units, with their vectors and their synonyms."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from lifecycle.memory import Vector

_MOST_SYNONYMS = 100
_SHORTEST = 3  # letters and digits: the vectors of "5" and "6" are close, and they are no synonyms
_BLOCK = 256
_ROUNDING = 1e-3


class Arguments:
    def __init__(self, embed: Callable[[Sequence[str]], Vector], synonym_similarity: float) -> None:
        self._embed, self._threshold = embed, synonym_similarity
        self.texts: list[str] = []
        self._vectors: Vector = np.empty((0, 0), np.float32)

    def add(self, texts: Iterable[str]) -> list[tuple[str, str, float]]:
        """Take in new arguments. Returns each with its synonyms among those before it, and their cosine."""
        known = len(self.texts)
        self.texts.extend(texts)
        count = len(self.texts)
        if count == known:
            return []
        fresh = self._embed(self.texts[known:])
        if count > len(self._vectors):
            self._vectors = np.resize(self._vectors, (2 * count, fresh.shape[1]))
        self._vectors[known:count] = fresh
        blocks = (range(start, min(start + _BLOCK, count)) for start in range(known, count, _BLOCK))
        return [pair for block in blocks for pair in self._synonyms(block)]

    def nearest(self, vector: Vector) -> Iterator[tuple[str, float]]:
        if self.texts:
            similarities = np.einsum("ij,j->i", self._vectors[: len(self.texts)], vector)
            for row in np.argsort(-similarities, kind="stable"):
                yield self.texts[row], float(similarities[row])

    def _synonyms(self, block: range) -> Iterator[tuple[str, str, float]]:
        """A matrix product only shortlists: its last bits depend on the block, which a resume changes."""
        vectors, texts = self._vectors, self.texts
        close = vectors[block.start : block.stop] @ vectors[: block.stop].T >= self._threshold - _ROUNDING
        for row, is_close in zip(block, close, strict=True):
            earlier = [other for other in np.flatnonzero(is_close[:row]) if _is_wordy(texts[other])]
            if earlier and _is_wordy(texts[row]):
                exact = np.einsum("ij,j->i", vectors[earlier], vectors[row])
                for place in np.argsort(-exact, kind="stable")[:_MOST_SYNONYMS]:
                    if exact[place] >= self._threshold:
                        yield texts[row], texts[earlier[place]], float(exact[place])


def _is_wordy(text: str) -> bool:
    return sum(map(str.isalnum, text)) >= _SHORTEST
