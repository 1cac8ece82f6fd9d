"""http: any server that speaks the Add/Search contract of the Agent Memory Leaderboard.

The contract has no place for a speaker, an asker or a result's sources. `workbench serve` has, and says so at
/health. Any other server is sent the contract's fields alone.
"""

import json
import re
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import Annotated, Any, Literal

import httpx
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from lifecycle.memory import Lane, Memory, Note
from lifecycle.settings import Settings
from strategies.base import Query, Tools
from strategies.lines import said
from workbench.files import describe_invalid, excerpt
from workbench.models.chat import Failure
from workbench.models.client import digest
from workbench.models.transport import CONNECT_SECONDS, connect, short_message
from workbench.plugins.hosted import Found, HostedStrategy, ServiceError, role_of, unix_milliseconds

Json = dict[str, Any]

EXTENSION = "workbench"  # the fields that docs/serving.md adds to the contract
_MOST_MESSAGES, _MOST_WORDS = 20, 2_000
_RETRIED = (408, 425, 429, 500, 502, 503, 504)
_CONFLICT = 409  # retried for Add alone
_REFUSALS = (401, 402, 403, 404, 405)  # a wrong key or path, with which no call can succeed
_KEY_HEADERS = {
    "bearer": ("Authorization", "Bearer "),
    "token": ("Authorization", "Token "),
    "x-api-key": ("X-Api-Key", ""),
}


def _address(url: str) -> str:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and not (parsed.query or parsed.fragment):
            return url.rstrip("/")
    except httpx.InvalidURL:
        pass
    raise ValueError("should be an address such as http://127.0.0.1:8765")


class HttpSettings(Settings):
    url: Annotated[str, AfterValidator(_address)] = Field(description="The server's address.")
    add_path: str = Field("/add", pattern="^/", description="The path of Add, after that address.")
    search_path: str = Field("/search", pattern="^/", description="The path of Search.")
    auth: Literal["bearer", "token", "x-api-key"] = Field(
        "bearer", description="How the key in WORKBENCH_HTTP_KEY is sent."
    )
    top_k: int | None = Field(
        None, ge=1, description="Results to ask for. Unset: retrieval.candidates, or the budget if larger."
    )
    quotes: bool = Field(
        False, description="Every result quotes messages word for word, so evidence recall can be scored."
    )
    seconds: float = Field(1200, gt=0, description="How long to wait for a reply.")


class _Result(BaseModel, strict=True):
    id: str = Field(min_length=1)
    content: str = Field(min_length=1)
    created_at: Any = None
    sources: Any = None


class _Results(BaseModel):
    data: list[_Result]


class Http(HostedStrategy):
    """Any server that speaks Add/Search, at plugin.url."""

    key_variable = "WORKBENCH_HTTP_KEY"
    needs_key = False
    cites_sources = True  # if its server turns out not to, the run's notes are kept without their sources
    Options = HttpSettings
    options: HttpSettings

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._client = connect(httpx.Client, httpx.URL(self.options.url))
        self._client.timeout = httpx.Timeout(self.options.seconds, connect=CONNECT_SECONDS)
        weakref.finalize(self, self._client.close)
        if self.key:
            header, prefix = _KEY_HEADERS[self.options.auth]
            self._client.headers[header] = prefix + self.key

    def learn(self, notes: Sequence[Note]) -> None:
        traced = self._extended or self.options.quotes
        super().learn(notes if traced else [replace(note, sources=()) for note in notes])

    def send(self, memories: Sequence[Memory]) -> None:
        for (conversation, session), group in groupby(
            memories, lambda m: (m.note.conversation, m.note.session)
        ):
            first, *rest = group
            notes = [memory.note for memory in (first, *rest)]
            # A dataset's name for a session may tell which holds an answer.
            session_id = f"{self.scope}-{digest(conversation, session)[:12]}"
            # Our server gets a step whole, since strategies such as raw cut their chunks within one.
            parts = [list(map(_in_full, notes))] if self._extended else _split(notes)
            for number, messages in enumerate(parts, 1):
                request_id = f"{self.scope}-{first.id.rpartition('/')[2]}-{number}"
                ids = {"request_id": request_id, "user_id": self.scope, "session_id": session_id}
                self._calling(self.add, ids, messages)  # a retry sends this part alone

    def add(self, ids: Json, messages: list[Json]) -> None:
        reply = self._post(self.options.add_path, ids | {"messages": messages}, (*_RETRIED, _CONFLICT))
        if not (isinstance(reply, dict) and reply.get("success") is True and ids.items() <= reply.items()):
            raise ServiceError(
                Failure.INVALID, "its reply lacks `success: true`, or changes one of the three ids"
            )

    def depth(self) -> int:
        return self.options.top_k or max(self.retrieval.candidates, self.retrieval.budget)

    def search(self, query: Query, limit: int) -> list[Found]:
        body: Json = {"query": query.text, "user_id": self.scope, "top_k": limit}
        if self._extended:
            body |= {"asker": query.asker, "time": _spelt(query.time)}
        try:
            results = _Results.model_validate(self._post(self.options.search_path, body, _RETRIED)).data[
                :limit
            ]
        except ValidationError as error:
            raise ServiceError(
                Failure.INVALID, f"its reply is malformed. {describe_invalid(error)}"
            ) from None
        if self._extended:
            return [found for result in results for found in self._cited(result)]
        sent = [(piece, memory) for memory in self.store.since(0) for piece in _pieces(memory.note)]
        return [self._quoted(result, sent) for result in results]

    def _as_memory(self, results: Sequence[tuple[list[Memory], str]]) -> Memory:
        """Only a message that comes back as it was sent is shown with its session, role and channel."""
        memory = super()._as_memory(results)
        if memory.note.text == self.store[memory.id].note.text:
            return memory
        return replace(memory, note=replace(memory.note, session=None, attributes={}))

    def _cited(self, result: _Result) -> Iterator[Found]:
        """A user's Nth message is the turn tN. One beyond the store is of a step that is being done again."""
        ids, places = self._sent_ids(), sorted(int(turn.removeprefix("t")) for turn in result.sources)
        if places[-1] <= len(ids):
            *others, last = (ids[place - 1] for place in places)
            yield Found(result.content, last, tuple(others))

    def _quoted(self, result: _Result, sent: Sequence[tuple[str, Memory]]) -> Found:
        """Of messages in the same words, it is taken to quote one of its own day, or else the first."""
        quoted: dict[str, Memory] = {}
        for text, memory in sent:
            if text in result.content and (text not in quoted or _is_of_day(memory, result.created_at)):
                quoted[text] = memory
        whole = (
            quoted[text].id for text in quoted if not any(text in other for other in quoted.keys() - {text})
        )
        if ids := list(dict.fromkeys(whole)):
            return Found(result.content, ids[-1], tuple(ids[:-1]))
        if self.options.quotes:
            words = f"plugin.quotes is set, but the result {excerpt(result.content)} quotes no message"
            raise ServiceError(Failure.INVALID, words)
        return Found(result.content)

    @cached_property
    def _extended(self) -> bool:
        extended = self._calling(self.health)
        self.cites_sources = extended or self.options.quotes  # type: ignore[misc]
        return extended

    def health(self) -> bool:
        """Whether the server takes the extension. An outage must not pass for a no."""
        response = self._client.get(f"{self.options.url}/health")
        if response.status_code in _RETRIED:
            raise ServiceError(Failure.UNAVAILABLE, self._refusal(response))
        try:
            return EXTENSION in response.json()["extensions"]
        except (ValueError, LookupError, TypeError):
            return False

    def _post(self, path: str, body: Json, retried: Sequence[int]) -> Any:
        # As ASCII, so that a lone surrogate in a dataset can be sent.
        headers = {"Content-Type": "application/json"}
        response = self._client.post(self.options.url + path, content=json.dumps(body), headers=headers)
        if (status := response.status_code) != 200:
            lasting = Failure.REFUSED if status in _REFUSALS else Failure.INVALID
            raise ServiceError(Failure.UNAVAILABLE if status in retried else lasting, self._refusal(response))
        try:
            return response.json()
        except ValueError:
            raise ServiceError(Failure.INVALID, "its reply is not JSON") from None

    def _refusal(self, response: httpx.Response) -> str:
        try:
            reason = str(response.json()["detail"]["reason"])
        except (ValueError, LookupError, TypeError):
            reason = response.text
        # The key is masked before the text is cut short.
        reason = short_message(reason.replace(self.key, "***") if self.key else reason)
        hint = f" The key is read from {self.key_variable}" if response.status_code == 401 else ""
        return f"HTTP {response.status_code} at {response.url.path}: {reason}{hint}"


def _spelt(time: datetime | None) -> str:
    return time.isoformat() if time else "unknown"


def _in_full(note: Note) -> Json:
    return {
        "role": role_of(note),
        "name": note.speaker,
        "content": said(note),
        "time": _spelt(note.time),
        "attributes": dict(note.attributes) if note.lane is Lane.VERBATIM else {},
    }


def _split(notes: Sequence[Note]) -> Iterator[list[Json]]:
    """The messages of each request."""
    messages: list[Json] = []
    words = 0
    for note in notes:
        when = {"timestamp": unix_milliseconds(note.time)} if note.time else {}
        for piece in _pieces(note):
            length = len(piece.split())
            if len(messages) == _MOST_MESSAGES or words + length > _MOST_WORDS:
                yield messages
                messages, words = [], 0
            messages.append({"role": role_of(note), "content": piece, **when})
            words += length
    yield from filter(None, [messages])


def _pieces(note: Note) -> Iterator[str]:
    """Its text with its speaker, cut after a sentence where one request couldn't hold it."""
    text, label = said(note), note.text.removesuffix(said(note))
    if len(note.text) > 2 * _MOST_WORDS - 1:
        fitting = re.compile(rf"(?:\s*\S+(?=\s)){{{_MOST_WORDS - len(label.split())}}}(?=\s+\S)")
        while head := fitting.match(text):
            ends = [end.end() for end in re.finditer(r"[.!?](?=\s)", head[0] + " ")]
            cut = ends[-1] if ends else head.end()
            yield label + text[:cut]
            text = text[cut:].lstrip()
    yield (label + text).strip()


def _is_of_day(memory: Memory, created_at: object) -> bool:
    return bool(memory.note.time and str(created_at).startswith(memory.note.time.date().isoformat()))
