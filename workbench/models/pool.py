"""The chat models that runs work with, each checked once before it is needed."""

from contextlib import ExitStack
from dataclasses import asdict
from typing import Protocol, runtime_checkable

from workbench import activity
from workbench.models.chat import ChatModel, Identity
from workbench.models.client import digest
from workbench.models.options import ChatOptions
from workbench.models.registry import open_chat
from workbench.models.replies import ReplyCache


@runtime_checkable
class Inspectable(Protocol):
    def inspect(self) -> Identity:
        """What `check` can learn without loading the model."""


def _inspect(spec: str, model: ChatModel) -> Identity | None:
    """Only Ollama gives a digest without a call. With others, that call also settles what they accept."""
    return model.inspect() if spec.startswith("ollama:") and isinstance(model, Inspectable) else None


class ChatModels(ExitStack):
    """Open chat models, which several runs may share. Leaving the `with` block closes them."""

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[str, ChatModel] = {}
        self._checked: dict[str, Identity] = {}

    def get(
        self, spec: str, options: ChatOptions, cache: ReplyCache | None = None
    ) -> tuple[ChatModel, Identity]:
        """A model that has proved itself, now or, if `cache` remembers it, exactly as it is now."""
        key = _key(spec, options)
        model = self._model(spec, options)
        if key not in self._checked:
            self._checked[key] = _check(spec, model, cache) if cache else model.check()
        return model, self._checked[key]

    def identify(self, spec: str, options: ChatOptions) -> Identity:
        """Identify a model without pushing another run's out of the GPU, where that can be done."""
        return _inspect(spec, self._model(spec, options)) or self.get(spec, options)[1]

    def _model(self, spec: str, options: ChatOptions) -> ChatModel:
        key = _key(spec, options)
        if key not in self._open:
            activity.begin(f"Checking {spec}")
            self._open[key] = open_chat(spec, options)
            self.callback(self._open[key].close)
        return self._open[key]


def _key(spec: str, options: ChatOptions) -> str:
    return digest(spec, options.model_dump())


def _check(spec: str, model: ChatModel, cache: ReplyCache) -> Identity:
    if not (seen := _inspect(spec, model)):
        return model.check()
    key = digest("probed", spec, asdict(seen))
    if remembered := cache.get(key):
        return Identity(**remembered)
    identity = model.check()
    if not identity.details.get("warnings"):
        cache.put(key, asdict(identity))
    return identity
