"""The fake models of a dry run. Each counts what it is asked for."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any, TypeVar

from lifecycle.memory import Vector
from strategies.prompting import Prompt
from strategies.protocols import Chat, Purpose, Role, Shape
from workbench.models.chat import Identity, Reply, Request
from workbench.models.encoders import HASH_EMBEDDER, load_embedder
from workbench.models.fakes import FakeChat, fill
from workbench.text import CHARACTERS_PER_TOKEN

T = TypeVar("T")
SHARE_OF_CAP = 1 / 5  # how long a reply is taken to be until a model has been heard


@dataclass(frozen=True)
class FakeModel:
    """Replies with the dataset's own words, so that the prompts which quote it have a likely length."""

    script: str

    def check(self) -> Identity:
        return Identity("fake")

    def complete(self, request: Request, cut_offs: int = 0) -> Reply:
        tokens = round(request.max_tokens * SHARE_OF_CAP)
        if request.schema:
            text = json.dumps(fill(request.schema, Prompt(request.system, request.user)))
        else:
            text = "".join(islice(cycle(self.script), tokens * CHARACTERS_PER_TOKEN))
        return Reply(text, "", len(request.system + request.user) // CHARACTERS_PER_TOKEN, tokens)

    def close(self) -> None:
        pass


@dataclass
class RecordingChats:
    """A strategy's chat models. It fills in their replies, and keeps the calls for a real model to repeat."""

    asked: list[tuple[Role, Callable[[Chat], object]]] = field(default_factory=list)

    def clients(self, role: Role) -> Chat:
        return _Prompted(self, role)

    def take(self) -> list[tuple[Role, Callable[[Chat], object]]]:
        taken, self.asked = self.asked, []
        return taken


@dataclass(frozen=True, slots=True)
class _Prompted:
    chats: RecordingChats
    role: Role

    def text(self, prompt: Prompt, max_tokens: int, temperature: float = 0) -> str:
        return self._note(lambda chat: chat.text(prompt, max_tokens, temperature))

    def structured(
        self, prompt: Prompt, shape: type[Shape], max_tokens: int, temperature: float = 0
    ) -> Shape:
        return self._note(lambda chat: chat.structured(prompt, shape, max_tokens, temperature))

    def _note(self, call: Callable[[Chat], T]) -> T:
        self.chats.asked.append((self.role, call))
        return call(FakeChat())


@dataclass
class Batches:
    """An embedder and a reranker that note their inputs, for the real ones to be timed on."""

    embedded: list[Sequence[str]] = field(default_factory=list)
    reranked: list[Sequence[tuple[str, str]]] = field(default_factory=list)

    def embed(self, texts: Sequence[str], purpose: Purpose | None = None) -> Vector:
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
