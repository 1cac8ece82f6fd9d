"""Keyword search: stemmed words, scored by bm25s."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import snowballstemmer

from lifecycle.english.names import words
from lifecycle.memory import Vector


@lru_cache(maxsize=2**13)  # a growing store is indexed again and again
def keywords(text: str) -> tuple[str, ...]:
    return tuple(_stem(word) for word in words(text) if word not in stop_words())


@cache
def stop_words() -> frozenset[str]:
    from bm25s.stopwords import STOPWORDS_EN_PLUS  # bm25s imports SciPy

    return frozenset(STOPWORDS_EN_PLUS)


class KeywordIndex:
    def __init__(self, documents: Sequence[Sequence[str]], k1: float = 1.5, b: float = 0.75) -> None:
        from bm25s import BM25

        self._size = len(documents)
        self._bm25 = BM25(k1=k1, b=b) if any(documents) else None  # it can't index nothing
        if self._bm25:
            self._bm25.index(list(map(list, documents)), show_progress=False)

    def scores(self, query: Sequence[str]) -> Vector:
        """One for each document."""
        if self._bm25 is None:
            return np.zeros(self._size, np.float32)
        scores: Vector = self._bm25.get_scores_from_ids(self._bm25.get_tokens_ids(list(query)))
        return scores


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))  # a stemmer can't be shared by threads
