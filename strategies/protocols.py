"""The models that a strategy needs, as small protocols."""

from collections.abc import Sequence
from typing import Protocol

from lifecycle.memory import Vector


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vector:
        """One row of unit length for each text."""


class Reranker(Protocol):
    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """How well each passage answers the query, as logits: higher is better, and may be negative."""
