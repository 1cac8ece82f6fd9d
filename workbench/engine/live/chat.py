"""A chat with a model over a live memory. Its replies are held for the next few turns, and never stored."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from lifecycle.memory import Memory
from strategies.base import Query
from workbench.datasets.conversation import Turn
from workbench.engine.live.create import new_settings
from workbench.engine.live.memory import USER, LiveMemory, Rows, described, hits
from workbench.engine.live.messages import Addition, OfUser
from workbench.engine.live.stores import context_for
from workbench.errors import WorkbenchError
from workbench.journal.live import save_cited
from workbench.journal.run_data import speakers_of
from workbench.learning.chat import experience_of, reply_to, told_in
from workbench.learning.feed import Exchange
from workbench.models.chat import CallFailed, Failure, Streaming
from workbench.models.client import ModelClient
from workbench.models.limiter import CallLimiter
from workbench.models.pool import ChatModels
from workbench.text import some_of

_ROLES = ("assistant", "sidecar")


@dataclass(frozen=True, slots=True)
class ChatTurn:
    message: str
    recalled: Rows
    reply: str
    changes: Rows  # each memory as a `change` left it


def find_models(values: Mapping[str, Any]) -> None:
    """Before a memory is made with these settings, since it would keep a mistyped model for good."""
    settings = new_settings(values)
    with ChatModels() as chats:
        for spec in dict.fromkeys(map(settings.model_for, _ROLES)):
            chats.identify(spec, settings.chat)


class Chat:
    def __init__(self, memory: LiveMemory, user_id: str, speaker: str | None = None) -> None:
        self._memory, self._user = memory, OfUser.checked(user_id=user_id).user_id
        self._speaker = speaker or _usual_speaker(memory, self._user)
        self._history: list[Exchange] = []
        self._used: list[Memory] = []  # by the last reply
        self._last: Turn | None = None

    def check_models(self) -> None:
        stores = self._memory.stores
        with stores.locked(self._user):
            for role in (*_ROLES, *stores.settings.strategy_roles):
                stores.models.client(CallLimiter(), "", role)

    def send(
        self, message: str, on_recall: Callable[[Rows], None], on_reply: Callable[[str], None]
    ) -> ChatTurn:
        """`on_reply` gets the reply so far, and last the whole and a newline. A failure stores nothing."""
        name, stores = self._speaker, self._memory.stores
        addition = Addition.checked(messages={"content": message, "name": name}, user_id=self._user)
        settings = stores.settings.dialogue
        with stores.using(self._user) as user:
            (turn,) = addition.turns(user.turn_ids())
            context = replace(user.turn_context(), history=self._history)
            recall = context.recall(query := Query(turn.text, name, turn.time))
            on_recall(recalled := hits(recall))
            memories = context_for(stores.models, recall).text(query, recall)
            with _streaming(context.chat("assistant"), on_reply) as assistant:
                reply = reply_to(turn, memories, assistant, context, settings)
            on_reply(f"{reply}\n")
            exchange = Exchange(name, turn.text, reply, reaction="")
            # If learning fails, the next message must not be taken to follow an earlier one.
            before, used, self._last, self._used = self._last, self._used, None, []
            experience = experience_of(turn, before, exchange, recall.shown, used, context, settings)
            events = user.absorb(experience)
            with user.saving():
                save_cited(stores.journal, self._user, filter(None, [before, turn]), events)
        self._history.append(exchange)
        self._last = turn
        self._used = told_in(exchange, recall.shown, experience.notes)
        changes = [described(each.memory) | {"change": each.change, "detail": each.detail} for each in events]
        return ChatTurn(turn.text, recalled, reply, changes)

    def forget(self, memory_id: str) -> list[str]:
        """The earlier turns go too, since they may repeat it."""
        self._memory.history(memory_id, user_id=self._user)  # refuses a mistyped id, before they are lost
        self._history, self._used, self._last = [], [], None
        return self._memory.delete(memory_id, user_id=self._user)


def _usual_speaker(memory: LiveMemory, user_id: str) -> str:
    """A user's id may be a conversation's, such as `whatsapp`, in whose name nothing is to be stored."""
    with memory.stores.locked(user_id):
        speakers = sorted(set(speakers_of(memory.stores.journal, user_id)) - {"assistant"})
    if not speakers or user_id in speakers:
        return user_id
    if USER in speakers:
        return USER
    raise WorkbenchError(
        f"The messages of {user_id} are by {some_of(speakers)}.", "Say who you are with --speaker NAME."
    )


@contextmanager
def _streaming(client: ModelClient, listener: Callable[[str], None]) -> Iterator[ModelClient]:
    """A call has a thread of its own, which would go on writing after an interruption."""
    is_awaited = True

    def hear(so_far: str) -> None:
        if not is_awaited:
            raise CallFailed(Failure.UNAVAILABLE, "The reply was abandoned.")
        listener(so_far)

    try:
        yield replace(client, model=Streaming(client.model, hear))
    finally:
        is_awaited = False
