"""Personalised PageRank."""

from math import ceil, log
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ERROR = 1e-12
Weights = NDArray[np.float64]


def pagerank(edges: "csr_array[np.float64]", seeds: Weights, damping: float) -> Weights:
    """Where a walk spends its time if it follows edges, row to column, with the chance `damping`.

    Otherwise, and always at a node with no way out, it starts again from `seeds`, which mustn't all be 0.
    """
    start: Weights = seeds / seeds.sum()
    out: Weights = edges.sum(axis=1)
    dangling = out == 0
    share = np.divide(1, out, out=np.zeros(len(out)), where=~dangling)
    incoming, rank = edges.T, start
    for _ in range(ceil(log(_ERROR, damping)) if damping else 0):  # each step scales the error by `damping`
        restarts = 1 - damping + damping * rank[dangling].sum()
        rank = damping * (incoming @ (rank * share)) + restarts * start
    return rank
