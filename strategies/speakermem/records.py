"""The indexes over a store's messages and entries. They are restored from the store, and follow it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lifecycle.memory import Lane, Memory, Vector
from lifecycle.store import Store
from strategies.speakermem.entries import Entry, Ledger, entry_of

Turn = tuple[str, str]  # a conversation, and a turn's or a session's id


class Records:
    def __init__(self, store: Store) -> None:
        self.store, self.ledger = store, Ledger()
        self.roster: dict[str, None] = {}  # everyone who has spoken, in that order
        self._read = 0
        self._memory_ids: dict[str, str] = {}  # by entry
        self._sessions: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
        self._places: dict[str, int] = {}  # of a message in its session
        self._turns: dict[Turn, str] = {}
        self._replies: defaultdict[Turn, list[str]] = defaultdict(list)

    def catch_up(self) -> None:
        for memory in self.store.since(self._read):
            if entry := entry_of(memory):
                self._memory_ids[entry.id] = memory.id
                self.ledger.add(entry)
            else:
                self._index_message(memory)
        self._read = len(self.store)

    def memory(self, entry: Entry) -> Memory:
        return self.store[self._memory_ids[entry.id]]

    def versions(self, entry: Entry) -> list[Entry]:
        """Newest first, without those that were archived: an update that is held back undoes itself."""
        return [version for version in reversed(self.ledger.chain(entry.id)) if self.memory(version).live]

    def nearest_entries(self, vector: Vector) -> Iterator[tuple[Entry, float]]:
        """The current version of each entry, by the similarity of its nearest version."""
        seen: set[str] = set()
        for memory, similarity in self.store.nearest(vector, Lane.FACT):
            if (entry := entry_of(memory)) and (current := self.versions(entry)[0]).id not in seen:
                seen.add(current.id)
                yield current, similarity

    def nearest_messages(self, vector: Vector) -> Iterator[tuple[Memory, float]]:
        return self.store.nearest(vector, Lane.VERBATIM)

    def replied_to(self, message: Memory) -> Memory | None:
        note = message.note
        parent = self._turns.get((note.conversation, note.attributes.get("reply_to", "")))
        return next(self._live([parent] if parent else []), None)

    def surroundings(self, message: Memory, window: int) -> list[Memory]:
        """Its neighbours in its session, the message that it answers, and the first that answer it."""
        note, place = message.note, self._places[message.id]
        near = self._sessions[note.conversation, note.session][max(0, place - window) : place + window + 1]
        replies = [reply for turn in note.sources for reply in self._replies[note.conversation, turn]]
        return [*filter(None, [self.replied_to(message)]), *self._live(near + replies[:window])]

    def _live(self, ids: Iterable[str]) -> Iterator[Memory]:
        return (memory for memory in map(self.store.__getitem__, ids) if memory.live)

    def _index_message(self, message: Memory) -> None:
        note = message.note
        if note.speaker:
            self.roster[note.speaker] = None
        session = self._sessions[note.conversation, note.session]
        self._places[message.id] = len(session)
        session.append(message.id)
        for turn in note.sources:
            self._turns.setdefault((note.conversation, turn), message.id)
        if parent := note.attributes.get("reply_to"):
            self._replies[note.conversation, parent].append(message.id)
