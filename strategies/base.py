"""The Strategy interface. No strategy knows which feed or pipeline it is in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, ClassVar

from lifecycle.memory import Memory, Note, Vector
from lifecycle.settings import Settings
from lifecycle.store import Store
from strategies.prompting import Templates
from strategies.protocols import Chat, Embedder, Purpose, Reranker, Role
from strategies.settings import BASIC_FIELDS, POOL_FIELDS, Retrieval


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
    shown: tuple[Memory, ...] = ()  # a strategy may reword them for the reader, and keeps their ids
    candidates: tuple[Candidate, ...] = ()  # all that were ranked, lane by lane, best first
    ranking: tuple[Memory, ...] = ()  # best first, where that is not the order in which they are shown
    remarks: tuple[str, ...] = ()  # told to the reader, but no memories: "Nothing is on record about Bo."

    @property
    def best_first(self) -> tuple[Memory, ...]:
        """What a larger budget would show, in the order in which it would add them."""
        return self.ranking or self.shown


@dataclass(frozen=True, slots=True)
class Tools:
    store: Store
    embedder: Embedder
    reranker: Reranker | None
    retrieval: Retrieval
    options: Settings | None = None  # the strategy's own; None for its defaults
    chats: Mapping[Role, Chat] = field(default_factory=dict)
    scope: str = ""  # names this store of this run, for a system that keeps its memories elsewhere
    templates: Templates | None = None  # the run's; None for the strategy's defaults


class Strategy(ABC):
    """One instance serves one store, which may already hold memories: keep no state that it can't restore.

    Its code never runs on two threads at once, but another question may be recalled during a chat call.
    """

    default_feed: ClassVar[str] = "transcript"
    learns: ClassVar[bool] = True
    embeds: ClassVar[bool] = True
    reranks: ClassVar[bool] = True
    cites_sources: ClassVar[bool] = True  # False if its memories can't be traced to turns
    rereads: ClassVar[bool] = False  # True if its writer reads earlier memories without citing them
    remote: ClassVar[bool] = False  # True if it reaches a service, which a dry run must leave alone
    roles: ClassVar[tuple[Role, ...]] = ()  # the chat models that it may call
    templates = Templates()  # its default prompts; an instance has the run's
    recall_templates: ClassVar[tuple[str, ...]] = ()  # those of them that don't shape what is stored
    # The fields of `retrieval` that it reads.
    retrieval_fields: ClassVar[frozenset[str]] = BASIC_FIELDS | POOL_FIELDS
    shows_instead: ClassVar[str | None] = None  # what a control shows, if it ignores the budget
    options_group: ClassVar[str | None] = None  # a built-in strategy's `Options` are set as GROUP.KEY
    Options: ClassVar[type[Settings]] = Settings  # those in a group called `writing` shape what is stored

    def __init__(self, tools: Tools) -> None:
        self.store = tools.store
        self.embedder = tools.embedder
        self.reranker = tools.reranker
        self.retrieval = tools.retrieval
        self.options: Any = tools.options or self.Options()
        self.chats = tools.chats
        self.scope = tools.scope
        given = tools.templates or self.templates
        self.templates = Templates({name: given.get(name, text) for name, text in self.templates.items()})

    @classmethod
    def roles_with(cls, options: Any) -> tuple[Role, ...]:
        """The chat models that it calls under these options."""
        return cls.roles

    @classmethod
    def structures(cls, options: Any) -> frozenset[str]:
        """Names for what it writes beyond plain notes. It can examine only a store that has them all."""
        return frozenset()

    @classmethod
    def version(cls) -> str | None:
        """A run is not resumed once this has changed."""
        return None

    @abstractmethod
    def learn(self, notes: Sequence[Note]) -> None:
        """Take in one step of experience: a turn of dialogue, a few facts or a stretch of transcript."""

    @abstractmethod
    def recall_all(self, queries: Sequence[Query]) -> list[Recall]:
        """Choose the memories to show, changing nothing. No query's result may depend on the others."""

    def recall(self, query: Query) -> Recall:
        return self.recall_all([query])[0]

    def embed_memories(self, texts: Sequence[str]) -> Vector:
        return _embedded(self.embedder, texts, self.retrieval.memory_prefix, "memory")

    def embed_queries(self, texts: Sequence[str]) -> Vector:
        return _embedded(self.embedder, texts, self.retrieval.query_prefix, "query")

    def rerank(self, queries: Sequence[str], passages: Sequence[Sequence[str]]) -> list[list[float]]:
        """The reranker's logits for each query's passages, asked for at once so that it can batch them."""
        assert self.reranker
        pairs = [(query, text) for query, texts in zip(queries, passages, strict=True) for text in texts]
        logits = iter(self.reranker.score(pairs))
        return [list(islice(logits, len(texts))) for texts in passages]


def _embedded(embedder: Embedder, texts: Sequence[str], prefix: str | None, purpose: Purpose) -> Vector:
    if prefix is None:
        return embedder.embed(texts, purpose)
    return embedder.embed([f"{prefix} {text}" if prefix else text for text in texts])
