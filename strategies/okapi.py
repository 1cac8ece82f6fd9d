"""Okapi BM25 as GroupMemBench's baseline has it. bm25s has no variant with its floor under the idf."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

_TOKEN = re.compile(r"[A-Za-z0-9_]+")
_K1, _B = 1.5, 0.75
_FLOOR = 0.25  # of the mean idf, for a word in more than half of the documents


def tokens(text: str) -> list[str]:
    """No stemming and no stop words."""
    return " ".join(_TOKEN.findall(text)).lower().split()


class OkapiIndex:
    def __init__(self, documents: Iterable[Sequence[str]]) -> None:
        from scipy.sparse import csr_array  # slow to import

        columns: defaultdict[str, int] = defaultdict(count().__next__)
        words, counts, ends = array("q"), array("d"), [0]
        for document in map(Counter, documents):
            words.extend(map(columns.__getitem__, document))
            counts.extend(document.values())
            ends.append(len(words))
        self._columns, size = dict(columns), len(ends) - 1
        self._weights = csr_array((np.array(counts), np.array(words), ends), (size, len(columns))).tocsc()
        if not columns:
            return
        weights = self._weights
        holders, lengths = np.diff(weights.indptr), np.asarray(weights.sum(axis=1))
        idf = np.log((size - holders + 0.5) / (holders + 0.5))
        idf[idf < 0] = _FLOOR * idf.mean()
        damping = _K1 * (1 - _B + _B * lengths / lengths.mean())
        weights.data = (
            np.repeat(idf, holders) * weights.data * (_K1 + 1) / (weights.data + damping[weights.indices])
        )

    def scores(self, query: Sequence[str]) -> NDArray[np.float64]:
        """One for each document. A word counts as often as the query has it."""
        return np.asarray(
            self._weights[:, [self._columns[w] for w in query if w in self._columns]].sum(axis=1)
        )
