"""Exact search for the vectors that are almost the same as one, without reading most of the others."""

import numpy as np

from lifecycle.memory import Vector

_ROUNDING = 1e-3


class RepeatIndex:
    def __init__(self) -> None:
        self._ids: list[str] = []
        self._columns: Vector = np.empty((0, 0), np.float32)  # a vector in each, so a dimension is one row

    def add(self, memory_id: str, vector: Vector) -> None:
        count = len(self._ids)
        if count == self._columns.shape[1]:
            self._columns = np.pad(self._columns, [(0, len(vector) - len(self._columns)), (0, count + 1)])
        self._columns[:, count] = vector
        self._ids.append(memory_id)

    def within(self, vector: Vector, floor: float) -> list[str]:
        """The ids whose cosine similarity is at least `floor`: nearest first, then oldest."""
        if not self._ids:
            return []
        # The vector's smallest dimensions can add no more to a cosine than their length, so the others
        # alone rule out nearly everything.
        by_size, spare = np.argsort(np.abs(vector)), floor / 2
        large = by_size[np.cumsum(vector[by_size] ** 2) > spare**2]
        most = vector[large] @ self._columns[large, : len(self._ids)] + spare + _ROUNDING
        places = np.flatnonzero(most >= floor)
        similarities = np.einsum("ij,j->i", np.ascontiguousarray(self._columns[:, places].T), vector)
        nearest = np.argsort(-similarities, kind="stable")
        return [self._ids[places[row]] for row in nearest if float(similarities[row]) >= floor]
