"""A strategy on trial: instances of it over stores in memory, with stand-ins for every model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

from lifecycle.details import words
from lifecycle.events import MemoryEvent
from lifecycle.fields import from_fields, to_fields
from lifecycle.memory import Note
from lifecycle.rules import Rules
from lifecycle.settings import Settings
from lifecycle.store import MemoryStore, Nowhere
from strategies.base import Query, Recall, Strategy, Tools
from strategies.prompting import Prompt
from strategies.protocols import Shape
from strategies.settings import Retrieval
from workbench.engine.chats import StrategyChats
from workbench.models.chat import CallFailed, Failure
from workbench.models.encoders import HASH_EMBEDDER, load_embedder
from workbench.models.filler import Filler
from workbench.plugins.conformance.lessons import Steps


@dataclass
class Witness:
    """A chat model and an event sink that keep what they are given."""

    prompts: list[Prompt] = field(default_factory=list)
    events: list[MemoryEvent] = field(default_factory=list)
    failing: bool = False

    def text(self, prompt: Prompt, max_tokens: int, temperature: float = 0) -> str:
        return self._model(prompt).text(prompt, max_tokens)

    def structured(
        self, prompt: Prompt, shape: type[Shape], max_tokens: int, temperature: float = 0
    ) -> Shape:
        return self._model(prompt).structured(prompt, shape, max_tokens)

    def record(self, event: MemoryEvent) -> None:
        self.events.append(event)

    def _model(self, prompt: Prompt) -> Filler:
        self.prompts.append(prompt)
        if self.failing:
            raise CallFailed(Failure.UNAVAILABLE, "The check made this call fail.")
        return Filler()


class _SharedWords:
    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        return [float(len(set(words(query)) & set(words(passage)))) for query, passage in pairs]


@dataclass(frozen=True)
class Subject:
    kind: type[Strategy]
    options: Settings
    retrieval: Retrieval

    def taught(self, steps: Steps) -> "Instance":
        instance = Instance(self, Nowhere(), f"check-{uuid4().hex[:12]}")
        for notes in steps:
            instance.learn(notes)
        return instance


class Instance:
    def __init__(self, subject: Subject, shelf: Nowhere, scope: str) -> None:
        self.subject, self.scope, self.witness = subject, scope, Witness()
        self.store = MemoryStore("check", shelf, Rules(), self.witness)
        self._chats = StrategyChats(subject.kind.roles_with(subject.options))
        embedder, reranker = load_embedder(HASH_EMBEDDER), _SharedWords() if subject.kind.reranks else None
        tools = Tools(self.store, embedder, reranker, subject.retrieval, subject.options, self._chats, scope)
        self._strategy = subject.kind(tools)

    def learn(self, notes: Sequence[Note]) -> None:
        with self._chats.serving(lambda role: self.witness):
            self._strategy.learn(notes)

    def recall(self, queries: Sequence[Query]) -> list[Recall]:
        if "selector" not in self._chats:  # an exam then gives it no model
            return self._strategy.recall_all(queries)
        with self._chats.serving(lambda role: self.witness):
            return self._strategy.recall_all(queries)

    def restored(self, **retrieval: object) -> "Instance":
        """A new instance over what a journal would give back of this one's store."""
        saved = zip(self.stored(), map(self.store.vector, self.store.since(0)), strict=True)
        shelf = Nowhere([(from_fields(json.loads(text)), vector.copy()) for text, vector in saved])
        subject = replace(self.subject, retrieval=self.subject.retrieval.model_copy(update=retrieval))
        return Instance(subject, shelf, self.scope)

    def stored(self) -> list[str]:
        return [json.dumps(to_fields(memory)) for memory in self.store.since(0)]
