"""The models that a run works with, each checked once before it is needed."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from strategies.protocols import Embedder, Reranker
from workbench.engine.settings import NO_RERANKER, RunSettings
from workbench.models.chat import ChatModel, Identity
from workbench.models.encoders import load_embedder, load_reranker
from workbench.models.options import ChatOptions
from workbench.models.registry import open_chat


class ChatModels(ExitStack):
    """Open chat models, which several runs may share. Leaving the `with` block closes them."""

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[tuple[str, str], tuple[ChatModel, Identity]] = {}

    def get(self, spec: str, options: ChatOptions) -> tuple[ChatModel, Identity]:
        key = spec, options.model_dump_json()
        if key not in self._open:
            model = open_chat(spec, options)
            self.callback(model.close)
            self._open[key] = model, model.check()
        return self._open[key]


def encoders(settings: RunSettings) -> tuple[Embedder, Reranker | None]:
    embedder = load_embedder(settings.embedder, settings.device)
    return embedder, load_reranker(settings.reranker, settings.device) if _reranks(settings) else None


def identify(settings: RunSettings, chats: ChatModels, specs: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Load every model, so that a missing one stops the run before it starts, and say which they are."""
    found = {spec: chats.get(spec, settings.chat)[1] for spec in specs}
    if settings.strategy_class.learns:
        found[settings.embedder] = load_embedder(settings.embedder, settings.device).identity
    if _reranks(settings):
        found[settings.reranker] = load_reranker(settings.reranker, settings.device).identity
    return {name: asdict(identity) for name, identity in found.items()}


def inputs_cut(settings: RunSettings) -> int:
    """How many texts were too long for the embedder or the reranker, in this process so far."""
    if not settings.strategy_class.learns:
        return 0
    cut = load_embedder(settings.embedder, settings.device).truncated
    return cut + (load_reranker(settings.reranker, settings.device).truncated if _reranks(settings) else 0)


def _reranks(settings: RunSettings) -> bool:
    return settings.strategy_class.reranks and settings.reranker != NO_RERANKER
