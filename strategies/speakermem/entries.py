"""The structured track's entries, and their chains of versions. Nothing is ever deleted."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from lifecycle.memory import Lane, Memory

GROUP = "GROUP"
KINDS = ("fact", "stance", "observation", "decision", "relation")


class Layer(StrEnum):
    CORE = "per_speaker_core"  # what a person is and holds
    PROFILE = "per_speaker_profile"  # what others observe of them
    INTERACTION = "group_interaction"  # events, relations and decisions
    INSIGHT = "group_insight"  # norms and consensus

    @property
    def of_the_group(self) -> bool:
        return self in (Layer.INTERACTION, Layer.INSIGHT)


@dataclass(frozen=True, slots=True)
class Entry:
    id: str  # e1, e2, …: short enough for a model to copy
    owner: str  # whom it is about
    source: str  # who said it
    layer: Layer
    utype: str  # one of KINDS
    content: str
    supersedes: str | None = None

    @property
    def attributes(self) -> dict[str, str]:
        """What its memory keeps beside the content and the source."""
        kept = {"entry": self.id, "owner": self.owner, "layer": self.layer.value, "utype": self.utype}
        return kept | ({"supersedes": self.supersedes} if self.supersedes else {})


def entry_of(memory: Memory) -> Entry | None:
    """None for a message."""
    note, kept = memory.note, memory.note.attributes
    if note.lane is not Lane.FACT:
        return None
    owner, layer = kept["owner"], Layer(kept["layer"])
    return Entry(
        kept["entry"], owner, note.speaker or owner, layer, kept["utype"], note.text, kept.get("supersedes")
    )


class Ledger:
    """Every version of every entry, oldest first."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: dict[str, Entry] = {}
        self._chains: dict[str, list[Entry]] = {}  # the versions of one entry share one list
        for entry in entries:
            self.add(entry)

    @property
    def next_id(self) -> str:
        return f"e{len(self.entries) + 1}"

    def add(self, entry: Entry) -> None:
        chain = self._chains[entry.supersedes] if entry.supersedes else []
        assert not chain or chain[-1].id == entry.supersedes, "A chain never forks."
        chain.append(entry)
        self.entries[entry.id], self._chains[entry.id] = entry, chain

    def chain(self, entry_id: str) -> list[Entry]:
        """All versions of the entry that this is one of, oldest first."""
        return list(self._chains[entry_id])

    def head(self, entry_id: str) -> Entry:
        return self._chains[entry_id][-1]
