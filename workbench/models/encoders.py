"""The embedder and the reranker, each loaded once a process. torch is imported only when one needs it."""

import re
import zlib
from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np

from lifecycle.memory import Vector
from strategies.protocols import Embedder, Reranker
from workbench.models.chat import Identity
from workbench.models.hub import fetch

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
HASH_EMBEDDER = "hash"


class LoadedEmbedder(Embedder, Protocol):
    identity: Identity
    truncated: int  # how many inputs so far were longer than the model reads


class LoadedReranker(Reranker, Protocol):
    identity: Identity
    truncated: int


def load_embedder(name: str, device: str = "auto") -> LoadedEmbedder:
    return HashEmbedder() if name == HASH_EMBEDDER else _embedder(name, device)


def load_reranker(name: str, device: str = "auto") -> LoadedReranker:
    return _reranker(name, device)


@cache
def _embedder(name: str, device: str) -> LoadedEmbedder:
    files = fetch(name)  # first, so that a wrong name fails before the slow import
    from workbench.models.neural import NeuralEmbedder

    return NeuralEmbedder(name, files, device)


@cache
def _reranker(name: str, device: str) -> LoadedReranker:
    files = fetch(name)
    from workbench.models.neural import NeuralReranker

    return NeuralReranker(name, files, device)


class HashEmbedder:
    """A hashed bag of words: a lexical baseline that needs no download and is the same on every machine."""

    DIMENSIONS = 512

    def __init__(self) -> None:
        self.identity = Identity(f"crc32-words-{self.DIMENSIONS}", {"dimensions": self.DIMENSIONS})
        self.truncated = 0

    def embed(self, texts: Sequence[str]) -> Vector:
        counts = np.zeros((len(texts), self.DIMENSIONS), dtype=np.float32)
        for row, text in zip(counts, texts, strict=True):
            for word in re.findall(r"\w+", text.casefold()) or [""]:  # even no words need a direction
                row[zlib.crc32(word.encode()) % self.DIMENSIONS] += 1
        weights = np.sqrt(counts)  # a repeated word counts for less each time
        vectors: Vector = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        return vectors
