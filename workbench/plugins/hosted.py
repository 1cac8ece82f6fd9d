"""A memory that lives behind a service. The run's store keeps a copy of every note that it was sent."""

import os
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any, ClassVar, TypeVar

import httpx
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from lifecycle.memory import Memory, Note
from strategies.base import Query, Recall, Strategy, Tools
from strategies.keywords import KeywordIndex, keywords
from workbench.errors import WorkbenchError
from workbench.models.chat import CallFailed, Failure

T = TypeVar("T")
_REFUSALS = (401, 402, 403)
_PASSING = (408, 425, 429)


@dataclass(frozen=True, slots=True)
class Found:
    """One result of a service's search."""

    text: str
    id: str | None = None  # that of the memory it was sent as, if the service gives that back
    others: tuple[str, ...] = ()  # the ids of any earlier memories that it was made from too


class ServiceError(OSError):
    """A failure that the subclass has put in words itself. Only `UNAVAILABLE` is tried again."""

    def __init__(self, failure: Failure, words: str) -> None:
        super().__init__(words)
        self.failure = failure


class HostedStrategy(Strategy):
    remote = True
    embeds = False
    reranks = False
    cites_sources = False  # set it to True only if every result has its id
    key_variable: ClassVar[str | None] = None  # the environment variable whose value is `self.key`
    needs_key: ClassVar[bool] = True  # False if that variable may be unset
    errors: ClassVar[tuple[type[Exception], ...]] = (httpx.HTTPError, OSError)  # the service's failures
    attempts: ClassVar[int] = 4
    retry_seconds: ClassVar[float] = 2  # the first wait, which doubles

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self.key = os.environ.get(self.key_variable or "", "").strip()
        # An HTTP library quotes a header that it refuses, in a spelling that can't be blanked out.
        if self.key_variable and (self.key or self.needs_key) and not re.fullmatch(r"[ -~]+", self.key):
            fault = "holds a line break or another character that no key has" if self.key else "is not set"
            raise WorkbenchError(
                f"{type(self).__name__} needs a key, and {self.key_variable} {fault}.",
                "Set it in the environment and resume the run. Keys are never stored.",
            )
        self._ids: list[str] = []
        self._index = KeywordIndex()

    @classmethod
    def structures(cls, options: Any) -> frozenset[str]:
        return frozenset({f"memories at the service of {cls.__name__}"})

    @abstractmethod
    def send(self, memories: Sequence[Memory]) -> None:
        """Store them under `self.scope`, and return once they can be found.

        After a failure or a kill the same memories come again with the same ids, and must not count twice.
        """

    @abstractmethod
    def search(self, query: Query, limit: int) -> Sequence[Found]:
        """The best results under `self.scope`, best first. Raise if the service fails."""

    def learn(self, notes: Sequence[Note]) -> None:
        vectors = self.embed_memories([note.text for note in notes])
        memories = [self.store.add(note, vector) for note, vector in zip(notes, vectors, strict=True)]
        self._calling(self.send, memories)

    def recall_all(self, queries: Sequence[Query]) -> list[Recall]:
        return [self._recall(query) if len(self.store) else Recall() for query in queries]

    def depth(self) -> int:
        """How many results to ask for. Those past the budget are ranked, and not shown."""
        return self.retrieval.budget

    def _recall(self, query: Query) -> Recall:
        # The service doesn't know what is archived.
        spare = min(self.store.count_archived(), self.retrieval.candidates)
        results = dict.fromkeys(self._calling(self.search, query, self.depth() + spare))
        traced = [(self._origins(found), found.text) for found in results if self._is_due(found)]
        live = [(origins, text) for origins, text in traced if all(each.live for each in origins)]
        best = live[: self.retrieval.budget]
        by_id: dict[str, list[tuple[list[Memory], str]]] = {}  # no memory is shown twice
        for origins, text in filter(itemgetter(0), best):
            by_id.setdefault(origins[-1].id, []).append((origins, text))
        return Recall(
            shown=tuple(map(self._as_memory, by_id.values())),
            ranking=tuple(self._as_memory([(origins, text)]) for origins, text in live if origins),
            remarks=tuple(text for origins, text in best if not origins),
        )

    def _as_memory(self, results: Sequence[tuple[list[Memory], str]]) -> Memory:
        """In the service's words, under the id of the last note that they stand for."""
        origins = [memory for each, _ in results for memory in each]
        sources = tuple(dict.fromkeys(turn for memory in origins for turn in memory.note.sources))
        note = replace(origins[-1].note, text=" ".join(text for _, text in results), sources=sources)
        return replace(origins[-1], note=note)

    def _is_due(self, found: Found) -> bool:
        """Not if it was sent by a step that is now being done again."""
        numbered = re.search(r"/m(\d+)$", found.id or "")
        return not (numbered and int(numbered[1]) > len(self.store))

    def _origins(self, found: Found) -> list[Memory]:
        """The notes that a result stands for. Without an id it is a guess: the best match by keywords."""
        if found.id is not None:
            try:
                return [self.store[key] for key in (*found.others, found.id)]
            except KeyError as stray:
                raise ValueError(f"The service returned the id {stray}, which was never sent") from None
        if self.cites_sources:
            raise ValueError("A result has no id, though the class says that it cites its sources")
        ids = self._sent_ids()
        for key in ids[len(self._index) :]:
            self._index.add(keywords(self.store[key].note.text))
        scores = self._index.scores(keywords(found.text))
        return [self.store[ids[int(scores.argmax())]]] if scores.any() else []

    def _sent_ids(self) -> list[str]:
        """Oldest first."""
        self._ids += (memory.id for memory in self.store.since(len(self._ids)))
        return self._ids

    def _calling(self, method: Callable[..., T], *arguments: object) -> T:
        retrying = Retrying(
            retry=retry_if_exception(
                lambda error: isinstance(error, self.errors) and _failure(error) is Failure.UNAVAILABLE
            ),
            stop=stop_after_attempt(self.attempts),
            wait=wait_exponential(self.retry_seconds),
            reraise=True,
        )
        try:
            return retrying(method, *arguments)
        except self.errors as error:
            status = _status(error)  # an HTTP error's own words hold the address, which may hold the key
            words = f"HTTP {status}" if status else f"{type(error).__name__}: {error}"
            words = (str(error) if isinstance(error, ServiceError) else words).rstrip(".")
            words = words.replace(self.key, "***") if self.key else words
            message = f"The service of {type(self).__name__} failed in {method.__name__}: {words}."
            raise CallFailed(_failure(error), message) from None


def role_of(note: Note) -> str:
    return "assistant" if (note.speaker or "").casefold() == "assistant" else "user"


def unix_milliseconds(time: datetime) -> int:
    return round(time.replace(tzinfo=UTC).timestamp() * 1000)


def _status(error: BaseException) -> int | None:
    """An HTTP library's error has a response, and a service's SDK may put the status on the error itself."""
    return getattr(getattr(error, "response", error), "status_code", None)


def _failure(error: BaseException) -> Failure:
    if isinstance(error, ServiceError):
        return error.failure
    status = _status(error)
    if status in _REFUSALS:
        return Failure.REFUSED
    return Failure.INVALID if status and status < 500 and status not in _PASSING else Failure.UNAVAILABLE
