"""The models that a run works with, each checked once before it is needed."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import Any

from workbench.engine.encoders import Encoders
from workbench.engine.settings import RunSettings
from workbench.models.chat import ChatModel, Identity
from workbench.models.options import ChatOptions
from workbench.models.registry import open_chat
from workbench.workspace import Workspace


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


def identify(
    settings: RunSettings, workspace: Workspace, chats: ChatModels, specs: Iterable[str]
) -> dict[str, dict[str, Any]]:
    """Load every model, so that a missing one stops the run before it starts, and say which they are."""
    found = {spec: chats.get(spec, settings.chat)[1] for spec in specs}
    with closing(Encoders(settings, workspace)) as encoders:
        found |= encoders.identities
    return {name: asdict(identity) for name, identity in found.items()}
