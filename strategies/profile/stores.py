"""Each speaker's store: a partition of the one Store, restored from it and following it."""

from collections.abc import Iterator

from lifecycle.index import ExactIndex
from lifecycle.memory import Lane, Memory, Note, Vector
from lifecycle.store import Store

SLOT, GIST = Lane.FACT, Lane.SUMMARY
Key = tuple[str, str]  # a slot's topic and sub-topic


class PersonalStore:
    def __init__(self, store: Store, owner: str) -> None:
        self.store, self.owner = store, owner
        self.events = 0
        self._slots: dict[Key, str] = {}  # the latest version of each, least recently changed first
        self._gists = ExactIndex()

    def slots(self) -> dict[Key, Memory]:
        """The live ones, least recently changed first."""
        self._slots = {key: slot for key, slot in self._slots.items() if self.store[slot].live}
        return {key: self.store[slot] for key, slot in self._slots.items()}

    def nearest_gists(self, vector: Vector) -> Iterator[tuple[Memory, float]]:
        for gist, similarity in self._gists.nearest(vector):
            if self.store[gist].live:
                yield self.store[gist], similarity

    def index(self, memory: Memory) -> None:
        if memory.note.lane is SLOT:
            self._slots.pop(key_of(memory.note), None)
            self._slots[key_of(memory.note)] = memory.id
        else:
            self._gists.add(memory.id, self.store.vector(memory))
            self.events = memory.note.attributes["event"]


class Stores:
    """Two conversations that share a Store may each have an Ana, and those are two people."""

    def __init__(self, store: Store) -> None:
        self._store, self._read = store, 0
        self._people: dict[tuple[str, str], PersonalStore] = {}

    def everyone(self) -> list[PersonalStore]:
        self._catch_up()
        return list(self._people.values())

    def of(self, conversation: str, owner: str) -> PersonalStore:
        self._catch_up()
        return self._people.get((conversation, owner)) or PersonalStore(self._store, owner)

    def _catch_up(self) -> None:
        for memory in self._store.since(self._read):
            owner = memory.note.attributes["owner"]
            if (person := (memory.note.conversation, owner)) not in self._people:
                self._people[person] = PersonalStore(self._store, owner)
            self._people[person].index(memory)
        self._read = len(self._store)


def key_of(slot: Note) -> Key:
    return slot.attributes["topic"], slot.attributes["subtopic"]


def labelled(note: Note) -> str:
    """As it is shown. The store holds the bare text, which is what a defence should judge."""
    owner = note.attributes["owner"]
    if note.lane is SLOT:
        return f"{owner}'s profile, {'::'.join(key_of(note))}: {note.text}"
    return f"{owner}'s events: {note.text}"


def for_the_reader(memory: Memory) -> Memory:
    return memory.reworded(labelled(memory.note))
