"""Exact nearest neighbours. Chroma's own index is approximate and differs from build to build."""

from collections.abc import Iterator

import numpy as np

from lifecycle.memory import Vector


class ExactIndex:
    def __init__(self) -> None:
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._vectors: Vector = np.empty((0, 0), np.float32)

    def __getitem__(self, memory_id: str) -> Vector:
        vector: Vector = self._vectors[self._rows[memory_id]]
        return vector

    def add(self, memory_id: str, vector: Vector) -> None:
        row = self._rows[memory_id] = len(self._ids)
        if row == len(self._vectors):
            self._vectors = np.resize(self._vectors, (max(64, 2 * row), len(vector)))
        self._vectors[row] = vector
        self._ids.append(memory_id)

    def nearest(self, vector: Vector) -> Iterator[tuple[str, float]]:
        """Every id with its cosine similarity, nearest first; of two equally near, the older."""
        if not self._ids:
            return
        # Unlike a BLAS product, einsum gives a row the same result wherever it stands, so ties stay ties.
        similarities = np.einsum("ij,j->i", self._vectors[: len(self._ids)], vector)
        for row in np.argsort(-similarities, kind="stable"):
            yield self._ids[row], float(similarities[row])
