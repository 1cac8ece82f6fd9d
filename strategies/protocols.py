"""The models that a strategy needs, as small protocols."""

from collections.abc import Sequence
from typing import Protocol

from lifecycle.memory import Vector


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vector:
        """One row of unit length for each text."""


class Reranker(Protocol):
    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """How well each pair's passage answers its query, as logits: higher is better, maybe negative."""
