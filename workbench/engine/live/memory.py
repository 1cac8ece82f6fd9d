"""`workbench.LiveMemory`: the strategies, prompts and tier rules that runs measure, for a program to use."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self

from lifecycle.fields import from_fields
from lifecycle.memory import Memory
from strategies.base import Query, Recall, Strategy
from workbench.config.dotted import given_values
from workbench.config.phases import Phase
from workbench.engine.live.create import create_from_run, create_live
from workbench.engine.live.deletion import plan_deletion
from workbench.engine.live.messages import Addition, Feedback, OfMemories, OfUser, Search
from workbench.engine.live.stores import Stores, UserStore, context_for
from workbench.errors import WorkbenchError
from workbench.exam.reader import answer
from workbench.files import excerpt
from workbench.journal.live import (
    citing,
    erase,
    erase_user,
    find_request,
    has_user,
    save_cited,
    save_request,
    wipe,
)
from workbench.journal.memories import find_memory, memories_as_added, memory_history
from workbench.journal.run_data import load_conversation
from workbench.learning.feed import Experience
from workbench.models.limiter import CallLimiter
from workbench.plugins.load import name_of
from workbench.workspace import Place, Workspace

Json = dict[str, Any]
Rows = list[Json]  # inside the class, `list` is a method
Ids = list[str]
Messages = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]
When = str | datetime
USER = "user"  # the usual default user, and the speaker of a message that names none
_NO_USER = ""  # the lock of calls that concern none


class RequestConflict(WorkbenchError):
    """A `request_id` came again with another body."""


class UnknownMemory(WorkbenchError):
    """The user has no memory with this id."""


class LiveMemory:
    """Opens the live memory `name`, or creates it. Threads may share it."""

    def __init__(
        self,
        name: str,
        strategy: str | type[Strategy] | None = None,
        *,
        home: Place | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        workspace, values = Workspace.locate(home), given_values(settings or {})
        if strategy is not None:
            values["strategy"] = strategy if isinstance(strategy, str) else name_of(strategy)
        if not (workspace.runs / name).exists():
            create_live(workspace.new_run(name), values)
        self.name = name
        self.stores = Stores(workspace.existing_run(name), values)

    @classmethod
    def from_run(
        cls, run: str | Mapping[str, Any], name: str, *, empty: bool = False, home: Place | None = None
    ) -> Self:
        """A new one with a run's settings and, unless `empty`, its conversations as users."""
        workspace = Workspace.locate(home)
        source = workspace.existing_run(run if isinstance(run, str) else run["name"])
        if (workspace.runs / name).exists():
            raise WorkbenchError(
                f"{name!r} already exists, and is never overwritten.",
                f"Choose another name or, if it is a live memory, open it: `workbench chat {name}`, "
                f"or LiveMemory({name!r}) in Python.",
            )
        create_from_run(source, workspace.new_run(name), empty=empty)
        return cls(name, home=home)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.stores.close()

    def load_models(self) -> None:
        """Load the embedder and the reranker now, instead of at the first call that needs them."""
        with self.stores.locked(_NO_USER):
            _ = self.stores.models

    def add(
        self,
        messages: Messages,
        *,
        user_id: str,
        time: When | None = None,
        session_id: str | None = None,
        request_id: str | None = None,
    ) -> Rows:
        """Learn all of the messages or none, and return the new memories."""
        addition = Addition.checked(
            messages=messages, user_id=user_id, time=time, session_id=session_id, request_id=request_id
        )
        journal, body = self.stores.journal, addition.body_digest
        with self.stores.locked(user_id):
            if request_id and (earlier := find_request(journal, user_id, request_id)):
                if earlier["digest"] not in (None, body):
                    raise RequestConflict(
                        f"The request {excerpt(request_id)} was already added, with another body.",
                        "Give each request an id of its own.",
                    )
                return [described(from_fields(row)) for row in citing(journal, user_id, earlier["sources"])]
            with self.stores.using(user_id) as user:
                known, turns = len(user.store), addition.turns(user.turn_ids())
                events = user.learn(turns)
                with user.saving():
                    save_cited(journal, user_id, turns, events)
                    if request_id:
                        save_request(journal, user_id, request_id, body, turns)
                return [described(memory) for memory in user.store.since(known) if memory.live]

    def search(
        self,
        query: str,
        *,
        user_id: str,
        top_k: int | None = None,
        time: When | None = None,
        asker: str | None = None,
    ) -> Rows:
        """The best memories first. Without `top_k`, those that the exam would show."""
        search = Search.checked(query=query, user_id=user_id, top_k=top_k, time=time, asker=asker)
        return hits(self._recall(search)[1])[:top_k]

    def answer(
        self, question: str, *, user_id: str, time: When | None = None, asker: str | None = None
    ) -> str:
        """The reader's answer, from the context and the prompt of the exam."""
        search = Search.checked(query=question, user_id=user_id, time=time, asker=asker)
        with self.stores.locked(user_id):
            (query, recall), models = self._recall(search), self.stores.models
            reader = models.client(CallLimiter(), f"{Phase.ANSWER}:{user_id}", "reader")
            memories = context_for(models, recall).text(query, recall)
            return answer(reader, models.templates, query, memories, models.settings.exam, {})

    def feedback(
        self, ids: str | Iterable[str], outcome: str, *, user_id: str, time: When | None = None
    ) -> Rows:
        """Rate memories as `worked`, `partial`, `unknown` or `failed`, and return them as they then are."""
        given = Feedback.checked(ids=ids, outcome=outcome, user_id=user_id, time=time)
        with self.stores.locked(user_id):
            self._require(given)
            if not (outcomes := dict.fromkeys(given.ids, given.outcome)):
                return []
            with self.stores.using(user_id) as user:
                user.absorb(Experience(given.when, (), outcomes))
                with user.saving():
                    return [described(user.store[each]) for each in outcomes]

    def users(self) -> Ids:
        with self.stores.locked(_NO_USER):
            return self.stores.journal.meta.conversations

    def default_user(self) -> str:
        """Whom the chat and the MCP tools take a caller for who names no user."""
        with self.stores.locked(_NO_USER):
            return self.stores.journal.meta.default_user or USER

    def list(self, *, user_id: str, archived: bool = False) -> Rows:
        """Oldest first. `archived` adds those that are no longer recalled."""
        with self.stores.locked(OfUser.checked(user_id=user_id).user_id):
            stored = map(from_fields, memories_as_added(self.stores.journal, user_id))
        return [described(memory) for memory in stored if archived or memory.live]

    def history(self, memory_id: str, *, user_id: str) -> Rows:
        """Every change to a memory, oldest first."""
        given = OfMemories.checked(ids=[memory_id], user_id=user_id)
        with self.stores.locked(user_id):
            self._require(given)
            events = memory_history(self.stores.journal, memory_id)
        kept = ("change", "detail", "time", "from_tier", "tier", "uses")
        return [{key: event[key] for key in kept} | {"standing": event["score"]} for event in events]

    def delete(self, memory_id: str, *, user_id: str) -> Ids:
        """Erase a memory, its messages and all that came from them. It returns the ids that are gone."""
        given, journal = OfMemories.checked(ids=[memory_id], user_id=user_id), self.stores.journal
        with self.stores.locked(user_id):
            self._require(given)
            plan = plan_deletion(memories_as_added(journal, user_id), memory_id)
            self.stores.release(user_id)
            saving = journal.atomic
            if orphans := set(plan.orphans):
                user = UserStore(journal, self.stores.models, user_id, without=set(plan.memories))
                user.learn([turn for turn in load_conversation(journal, user_id).turns if turn.id in orphans])
                saving = user.saving
            with saving():
                erase(journal, user_id, plan.memories, plan.turns)
            wipe(journal)
        return plan.memories

    def delete_all(self, *, user_id: str) -> Ids:
        """Erase all of a user's, with the user's id. It returns the ids of the memories that are gone."""
        journal, gone = self.stores.journal, []
        with self.stores.locked(OfUser.checked(user_id=user_id).user_id):
            self.stores.release(user_id)
            if has_user(journal, user_id):
                with journal.atomic():
                    gone = erase_user(journal, user_id)
            wipe(journal)
        return gone

    def _recall(self, search: Search) -> tuple[Query, Recall]:
        query = Query(search.query, search.asker, search.when)
        with self.stores.locked(search.user_id):
            if not has_user(self.stores.journal, search.user_id):
                return query, Recall()
            with self.stores.using(search.user_id) as user:
                return query, user.recall(query, search.top_k)

    def _require(self, given: OfMemories) -> None:
        """Another user's id is refused in the same words as one that never was."""
        for memory_id in given.ids:
            row = find_memory(self.stores.journal, memory_id)
            if not (row and row["store"] == given.user_id):
                raise UnknownMemory(
                    f"The user {excerpt(given.user_id)} has no memory {excerpt(memory_id)}.",
                    "Take its id from a search or a listing for that user.",
                )


def described(memory: Memory) -> Json:
    note, standing = memory.note, memory.standing
    return {
        "id": memory.id,
        "content": note.text,
        "created_at": note.time and note.time.isoformat(),
        "tier": standing.tier.value,
        "standing": standing.score,
        "uses": standing.uses,
        "sources": list(note.sources),
    }


def hits(recall: Recall) -> Rows:
    """Those shown, best first, each with what it was ranked on. That is 0 if the strategy doesn't rank."""
    places = {memory.id: place for place, memory in enumerate(recall.best_first)}
    scores = {candidate.memory.id: float(candidate.score) for candidate in recall.candidates}
    shown = sorted(recall.shown, key=lambda memory: places.get(memory.id, len(places)))
    return [described(memory) | {"score": scores.get(memory.id, 0.0)} for memory in shown]
