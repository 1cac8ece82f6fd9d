"""From `BACKEND:MODEL` to a checked chat model. Only the back end that is asked for is imported."""

import threading
from contextlib import ExitStack
from dataclasses import asdict
from difflib import get_close_matches
from importlib import import_module
from typing import Protocol, runtime_checkable

from workbench import activity
from workbench.errors import WorkbenchError
from workbench.models.caches import ReplyCache
from workbench.models.chat import ChatModel, Identity
from workbench.models.client import Calls, ModelClient, digest
from workbench.models.limiter import CallLimiter
from workbench.models.options import ChatOptions

DEFAULT_MODEL = "ollama:gpt-oss:20b"

_COMPATIBLE = "workbench.models.compatible.chat:CompatibleChat"
_BACKENDS = {
    "ollama": "workbench.models.ollama.hosts:OllamaHosts",
    "hf": "workbench.models.hf.chat:InProcessChat",
    "openai": _COMPATIBLE,
    "minimax": _COMPATIBLE,
}


def open_chat(spec: str, options: ChatOptions) -> ChatModel:
    """The model that `spec` names. Nothing is contacted or loaded until its `check()`."""
    backend, name = parse_spec(spec, options)
    module, _, attribute = _BACKENDS.get(backend, _COMPATIBLE).partition(":")
    model: ChatModel = getattr(import_module(module), attribute)(backend, name, options)
    return model


def parse_spec(spec: str, options: ChatOptions) -> tuple[str, str]:
    """The back end or named endpoint, and the model's name there."""
    if taken := sorted(options.endpoints.keys() & _BACKENDS.keys()):
        raise WorkbenchError(
            f"The endpoint {taken[0]!r} has the name of a built-in back end.", "Give it another name."
        )
    known = [*_BACKENDS, *options.endpoints]
    backend, _, name = (part.strip() for part in spec.partition(":"))
    if backend in known and name:
        return backend, name
    if backend in known or not backend:
        raise WorkbenchError(
            f"{spec!r} doesn't name a model.", f"Write it as BACKEND:MODEL, for example {DEFAULT_MODEL}."
        )
    if name and (close := get_close_matches(backend.lower(), known, n=1, cutoff=0.85)):
        guess = f"{close[0]}:{name}"
    else:
        guess = f"hf:{spec}" if "/" in spec and not name else f"ollama:{spec}"
    prefixes = ", ".join(f"{prefix}:" for prefix in known)
    raise WorkbenchError(
        f"The model {spec!r} doesn't start with a known back end ({prefixes}).", f"Did you mean {guess}?"
    )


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
        self._checking = threading.Lock()

    def get(
        self, spec: str, options: ChatOptions, cache: ReplyCache | None = None
    ) -> tuple[ChatModel, Identity]:
        """A model that has proved itself, now or, if `cache` remembers it, exactly as it is now."""
        key = _key(spec, options)
        with self._checking:
            model = self._model(spec, options)
            if key not in self._checked:
                self._checked[key] = _check(spec, model, cache) if cache else model.check()
        return model, self._checked[key]

    def client(
        self,
        spec: str,
        options: ChatOptions,
        cache: ReplyCache,
        limiter: CallLimiter,
        seed: int,
        step: str,
        role: str,
    ) -> ModelClient:
        """Of a checked model. Its calls go into no journal."""
        model, identity = self.get(spec, options, cache)
        return ModelClient(
            model, spec, options, Calls(), seed, step, role, limiter, cache, identity.cached_as
        )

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
