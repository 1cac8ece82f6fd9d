"""A strategy's chat models. Each call is recorded under the step that is in progress."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from strategies.prompting import Prompt
from strategies.protocols import Chat, Role, Shape
from workbench.errors import WorkbenchError

ClientFactory = Callable[[Role], Chat]  # the models of one step


class StrategyChats(dict[Role, Chat]):
    """Steps take turns at the strategy, and give way only to wait for a model. So it needs no locks."""

    def __init__(self, roles: Sequence[Role]) -> None:
        super().__init__({role: _InRole(self, role) for role in roles})
        self._turn = threading.Lock()
        self._step: tuple[ClientFactory, int] | None = None  # with the thread that has the turn

    def __missing__(self, role: Role) -> Chat:
        raise WorkbenchError(
            f"The strategy asked for the chat model {role!r}, which is not among its roles.",
            'List those that it calls in its class: roles = ("writer", "selector").',
        )

    @contextmanager
    def serving(self, clients: ClientFactory) -> Iterator[None]:
        with self._turn:
            self._step = clients, threading.get_ident()
            try:
                yield
            finally:
                self._step = None

    @contextmanager
    def calling(self, role: Role) -> Iterator[Chat]:
        if not (step := self._step):
            raise WorkbenchError(
                f"The strategy called its {role} outside a step, where the call can't be recorded.",
                'Call models from learn or recall_all. To call one in recall_all, list "selector" in roles.',
            )
        clients, thread = step
        if thread != threading.get_ident():  # a thread of the strategy's own, which has no turn to give up
            yield clients(role)
            return
        self._turn.release()
        try:
            yield clients(role)
        finally:
            self._turn.acquire()
            self._step = step


@dataclass(frozen=True, slots=True)
class _InRole:
    chats: StrategyChats
    role: Role

    def text(self, prompt: Prompt, max_tokens: int, temperature: float = 0) -> str:
        with self.chats.calling(self.role) as chat:
            return chat.text(prompt, max_tokens, temperature)

    def structured(
        self, prompt: Prompt, shape: type[Shape], max_tokens: int, temperature: float = 0
    ) -> Shape:
        with self.chats.calling(self.role) as chat:
            return chat.structured(prompt, shape, max_tokens, temperature)
