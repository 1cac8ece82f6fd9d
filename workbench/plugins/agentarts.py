"""Huawei Cloud's AgentArts Memory through its own SDK. It is tested against a mock, and never the service."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from agentarts.sdk.memory import MemoryClient, MemoryListFilter, MemorySearchFilter, TextMessage
from agentarts.sdk.service.http_client import APIException
from pydantic import Field

from lifecycle.memory import Memory, Note
from lifecycle.settings import Settings
from strategies.base import Query, Tools
from strategies.lines import batches, said
from workbench.models.chat import Failure
from workbench.plugins.hosted import Found, HostedStrategy, ServiceError, role_of, unix_milliseconds

logging.getLogger("agentarts").setLevel(logging.ERROR)  # it prints every call. Failures are raised

_MOST_MESSAGES, _LONGEST_MESSAGE = 100, 10_000  # the service's limits
_LONGEST_SPEAKER = 200
_SURELY_MEMORABLE = 50  # notes, from which a working space extracts something
_NOT_FOUND, _ALREADY_THERE = 404, 409


class Waiting(Settings):
    quiet_seconds: float = Field(
        15, gt=0, description="Extraction counts as done once the records have stayed the same for this long."
    )
    wait_seconds: float = Field(120, gt=0, description="The longest wait for a step's extraction.")


class AgentArts(HostedStrategy):
    """Huawei Cloud's AgentArts Memory. The conversations and questions leave your machine."""

    key_variable = "HUAWEICLOUD_SDK_MEMORY_API_KEY"
    errors = (APIException, ServiceError)

    class Options(Settings):
        space: str = Field(pattern=r"^[\w-]+$", description="The id of a memory space that you have made.")
        region: str = Field("cn-southwest-2", pattern=r"^[a-z0-9-]+$", description="The space's region.")
        min_score: float = Field(0, ge=0, le=1, description="The least score of a result.")
        writing: Waiting = Waiting()

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._client = MemoryClient(self.options.region, self.key)
        self._actor = self._uuid()

    @classmethod
    def structures(cls, options: Options) -> frozenset[str]:
        return frozenset({f"memories in the AgentArts space {options.space}"})

    def send(self, memories: Sequence[Memory]) -> None:
        before, sent = self._records(), 0
        notes = [memory.note for memory in memories]
        for day in batches(notes, _session_and_day, None):  # a request has one session and one time
            messages = [
                TextMessage(role_of(note), text, self._actor) for note in day for text in _texts(note)
            ]
            for start in range(0, len(messages), _MOST_MESSAGES):
                key = self._uuid(memories[0].id, sent := sent + 1)
                self._add(day[0], messages[start : start + _MOST_MESSAGES], key)
        if sent:
            self._wait_for_extraction(before)

    def search(self, query: Query, limit: int) -> list[Found]:
        wanted = MemorySearchFilter(
            query.text, actor_id=self._actor, top_k=limit, min_score=self.options.min_score, only_actived=True
        )
        results = self._client.search_memories(self.options.space, wanted).results
        return [Found(result["record"]["content"]) for result in results]

    def _add(self, first: Note, messages: Sequence[TextMessage], key: str) -> None:
        space, session = self.options.space, self._uuid(first.conversation, first.session)
        add = partial(
            self._client.add_messages,
            *(space, session, messages),
            timestamp=first.time and unix_milliseconds(first.time),
            idempotency_key=key,
            is_force_extract=True,
        )
        try:
            add()
        except APIException as error:
            if error.status_code == _NOT_FOUND:
                self._client.create_memory_session(space, id=session, actor_id=self._actor)
                add()
            elif error.status_code != _ALREADY_THERE:
                raise

    def _wait_for_extraction(self, before: object) -> None:
        """The service doesn't say when it is done, and small talk may rightly change nothing."""
        waiting = self.options.writing
        deadline, seen = time.monotonic() + waiting.wait_seconds, self._records()
        while True:
            time.sleep(waiting.quiet_seconds)
            earlier, seen = seen, self._records()
            is_late = time.monotonic() >= deadline
            if seen == earlier and (seen != before or is_late):
                break
            if is_late:
                raise ServiceError(Failure.UNAVAILABLE, "it was still extracting when the wait ran out")
        if not seen and len(self.store) >= _SURELY_MEMORABLE:
            raise ServiceError(
                Failure.INVALID,
                f"it has extracted nothing from {len(self.store)} messages. "
                "Check that the space has a memory strategy, and that extraction is on",
            )

    def _records(self) -> tuple[int, list[Any]] | None:
        """How many this store has and the one that changed last, if there are any."""
        latest = MemoryListFilter(actor_id=self._actor, sort_by="updated_at", sort_order="desc")
        try:
            page = self._client.list_memories(self.options.space, limit=1, filters=latest)
        except APIException as error:
            if error.status_code != _NOT_FOUND:
                raise
            missing = f"it has no space {self.options.space} in {self.options.region}"
            raise ServiceError(Failure.REFUSED, f"{missing}. Check plugin.space and plugin.region") from None
        return (page.total, page.items) if page.items else None

    def _uuid(self, *names: object) -> str:
        """The same after a resume. The service takes only a UUID as a session's id."""
        return str(uuid5(NAMESPACE_OID, repr((self.scope, *names))))


def _session_and_day(note: Note) -> object:
    return note.conversation, note.session, note.time and note.time.date()


def _texts(note: Note) -> list[str]:
    """In pieces that the service takes, each with its speaker's name."""
    label, words = f"{note.speaker[:_LONGEST_SPEAKER]}: " if note.speaker else "", said(note).strip()
    room = _LONGEST_MESSAGE - len(label)
    return [label + words[start : start + room] for start in range(0, len(words), room)]
