"""ce-only: in each lane, the nearest memories reranked by the cross-encoder."""

from collections.abc import Sequence

from lifecycle.memory import Lane, Note
from strategies.lanes import LaneStrategy


class CeOnly(LaneStrategy):
    """The nearest memories in each lane, ordered by the cross-encoder."""

    default_feed = "dialogue"

    def learn(self, notes: Sequence[Note]) -> None:
        for note, vector in zip(notes, self.embed_memories(list(map(self.indexed, notes))), strict=True):
            if note.lane is Lane.VERBATIM:  # what is said twice has happened twice
                self.store.add(note, vector)
            else:
                self.store.add_unless_repeated(note, vector)

    def indexed(self, note: Note) -> str:
        """The text that a note is found by."""
        return note.text
