"""What a rehearsal uses in place of models and storage. Each keeps count of what it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any

from lifecycle.chroma import Record
from lifecycle.events import MemoryEvent
from lifecycle.memory import Memory, Vector
from workbench.models.caller import Call
from workbench.models.chat import CallFailed, Failure, Identity, Reply, Request
from workbench.models.encoders import HASH_EMBEDDER, load_embedder

CHARACTERS_PER_TOKEN = 4
SHARE_OF_CAP = 1 / 5  # how long a reply is taken to be until a model has been heard


@dataclass(frozen=True)
class Understudy:
    """Replies with the dataset's own words, so that the prompts which quote it have a likely length."""

    script: str

    def check(self) -> Identity:
        return Identity("understudy")

    def complete(self, request: Request) -> Reply:
        tokens = round(request.max_tokens * SHARE_OF_CAP)
        text = "".join(islice(cycle(self.script), tokens * CHARACTERS_PER_TOKEN))
        reply = Reply(text, "", len(request.system + request.user) // CHARACTERS_PER_TOKEN, tokens)
        if request.schema:  # such a call is the last of its step, so the step has been seen whole
            raise CallFailed(Failure.REFUSED, "An understudy fills in no schema.", reply)
        return reply

    def close(self) -> None:
        pass


class Calls(list[Call]):
    def record(self, call: Call) -> None:
        self.append(call)

    def attempts(self, key: str) -> list[tuple[Failure | None, str]]:
        return []


class Nowhere:
    """A store's shelf and event sink, which keep nothing."""

    def read(self) -> list[Record]:
        return []

    def add(self, records: Sequence[Record]) -> None:
        pass

    def update(self, memories: Sequence[Memory]) -> None:
        pass

    def record(self, event: MemoryEvent) -> None:
        pass


@dataclass
class Batches:
    """An embedder and a reranker that note their inputs, for the real ones to be timed on."""

    embedded: list[Sequence[str]] = field(default_factory=list)
    reranked: list[Sequence[tuple[str, str]]] = field(default_factory=list)

    def embed(self, texts: Sequence[str]) -> Vector:
        self.embedded.append(texts)
        return load_embedder(HASH_EMBEDDER).embed(texts)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        self.reranked.append(pairs)
        return [0.0] * len(pairs)

    def take(self) -> "Batches":
        """What has been noted since this was last called."""
        taken = Batches(self.embedded, self.reranked)
        self.embedded, self.reranked = [], []
        return taken

    def __iadd__(self, other: "Batches") -> "Batches":
        self.embedded += other.embedded
        self.reranked += other.reranked
        return self


def characters(batches: Sequence[Sequence[Any]]) -> int:
    return sum(len("".join(each)) for batch in batches for each in batch)
