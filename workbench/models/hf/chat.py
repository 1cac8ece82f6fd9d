"""The `hf:` back end. torch is imported only when the model is first needed."""

import threading
import time
from functools import cache
from typing import TYPE_CHECKING

from workbench.models.chat import CallFailed, Failure, Identity, Reply, Request
from workbench.models.hub import fetch
from workbench.models.options import ChatOptions
from workbench.models.rules import LARGER_CONTEXT, context_size, finished, overflow

if TYPE_CHECKING:
    from workbench.models.hf.engine import Engine


@cache
def _load(name: str) -> "Engine":
    files = fetch(name)  # first, so that a wrong name fails before the slow import
    from workbench.models.hf.engine import Engine

    return Engine(name, files)


class InProcessChat:
    _one_at_a_time = threading.Lock()  # a single call already uses every core

    def __init__(self, backend: str, name: str, options: ChatOptions) -> None:
        self._name = name
        self._options = options
        self._closed = False

    def check(self) -> Identity:
        with self._one_at_a_time:
            engine = _load(self._name)
        details = {**engine.identity.details, "context_tokens": self._context(engine), "warnings": []}
        return Identity(engine.identity.digest, details)

    def complete(self, request: Request) -> Reply:
        with self._one_at_a_time:
            deadline = time.monotonic() + self._options.total_seconds
            self._may_go_on(deadline)
            engine = _load(self._name)
            prompt = engine.encode(request)
            room = self._context(engine) - len(prompt)
            if room <= 0:
                raise overflow(self._name, self._context(engine))

            tokens: list[int] = []
            for token in engine.generate(prompt, request):
                self._may_go_on(deadline)
                if len(tokens) >= min(room, request.max_tokens):
                    message = f"The reply was still unfinished after {len(tokens):,} tokens."
                    if room < request.max_tokens:
                        message += f" The context was full. {LARGER_CONTEXT}"
                    raise CallFailed(Failure.CUT_OFF, message, engine.reply(prompt, tokens))
                tokens.append(token)
            return finished(engine.reply(prompt, tokens))

    def close(self) -> None:
        """End calls in flight. The weights stay, for the next run in this process."""
        self._closed = True
        with self._one_at_a_time:  # a process that exits while a thread is inside torch aborts
            pass

    def _context(self, engine: "Engine") -> int:
        return context_size(self._name, self._options.context_tokens, engine.trained_context)

    def _may_go_on(self, deadline: float) -> None:
        if self._closed:
            raise CallFailed(Failure.UNAVAILABLE, f"{self._name} was closed.")
        if time.monotonic() > deadline:
            raise CallFailed(
                Failure.UNAVAILABLE,
                f"{self._name} took too long. Allow more with `--set chat.total_seconds=N`.",
            )
