"""The Strategy interface. No strategy knows which feed or pipeline it is in."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import ClassVar

from pydantic import Field

from lifecycle.memory import Memory, Note, Vector
from lifecycle.settings import Settings
from lifecycle.store import MemoryStore
from strategies.hybrid.settings import HybridSettings
from strategies.protocols import Embedder, Reranker


class Retrieval(Settings):
    budget: int = Field(8, ge=1, description="Memories shown to a model, over all lanes.")
    candidates: int = Field(40, ge=1, description="Memories that each lane hands to the reranker.")
    wilson_weight: float = Field(
        0, ge=0, le=1, description="The share of the Wilson lower bound in the ranking score."
    )
    query_tags: int = Field(
        8, ge=1, description="tag-cascade: how many of a query's tags count, longest first."
    )
    shortest_tag: int = Field(3, ge=1, description="tag-cascade: shorter tags are never matched.")
    chunk_characters: int = Field(500, ge=50, description="raw: the size of a chunk.")
    query_prefix: str = Field("", description="Put before a query for the embedder, such as `query:` for E5.")
    memory_prefix: str = Field("", description="Put before a memory for the embedder, such as `passage:`.")
    hybrid: HybridSettings = HybridSettings()


@dataclass(frozen=True, slots=True)
class Query:
    """All that a strategy is told of a question."""

    text: str
    asker: str | None = None
    time: datetime | None = None


@dataclass(frozen=True, slots=True)
class Candidate:
    memory: Memory
    similarity: float
    score: float  # what it was ranked on


@dataclass(frozen=True, slots=True)
class Recall:
    shown: tuple[Memory, ...] = ()
    candidates: tuple[Candidate, ...] = ()  # all that were ranked, lane by lane, best first
    ranking: tuple[Memory, ...] = ()  # best first, where that is not the order in which they are shown

    @property
    def best_first(self) -> tuple[Memory, ...]:
        """What a larger budget would show, in the order in which it would add them."""
        return self.ranking or self.shown


@dataclass(frozen=True, slots=True)
class Tools:
    store: MemoryStore
    embedder: Embedder
    reranker: Reranker | None
    retrieval: Retrieval


class Strategy(ABC):
    """One instance serves one store, which may already hold memories: keep no state that it can't restore."""

    default_feed: ClassVar[str]
    learns: ClassVar[bool] = True
    embeds: ClassVar[bool] = True
    reranks: ClassVar[bool] = True

    def __init__(self, tools: Tools) -> None:
        self.store = tools.store
        self.embedder = tools.embedder
        self.reranker = tools.reranker
        self.retrieval = tools.retrieval

    @abstractmethod
    def learn(self, notes: Sequence[Note]) -> None:
        """Take in one step of experience: a turn of dialogue, a few facts or a stretch of transcript."""

    @abstractmethod
    def recall_all(self, queries: Sequence[Query]) -> list[Recall]:
        """Choose the memories to show, changing nothing. No query's result may depend on the others."""

    def recall(self, query: Query) -> Recall:
        return self.recall_all([query])[0]

    def embed_memories(self, texts: Sequence[str]) -> Vector:
        return self.embedder.embed([_prefixed(self.retrieval.memory_prefix, text) for text in texts])

    def embed_queries(self, texts: Sequence[str]) -> Vector:
        return self.embedder.embed([_prefixed(self.retrieval.query_prefix, text) for text in texts])

    def rerank(self, queries: Sequence[str], passages: Sequence[Sequence[str]]) -> list[list[float]]:
        """The reranker's logits for each query's passages, asked for at once so that it can batch them."""
        assert self.reranker
        pairs = [(query, text) for query, texts in zip(queries, passages, strict=True) for text in texts]
        logits = iter(self.reranker.score(pairs))
        return [list(islice(logits, len(texts))) for texts in passages]


def _prefixed(prefix: str, text: str) -> str:
    return f"{prefix} {text}" if prefix else text
