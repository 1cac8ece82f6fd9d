"""Memories read as a conversation: what each says, and what was said around it.

Distances are counted in words, not in messages, so that a burst of short messages is like one long turn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby

import numpy as np

from lifecycle.memory import Lane, Note
from strategies.hybrid.periods import tells_when
from strategies.keywords import keywords

NO_PROMPT = -1
_WORDS_AROUND = 80  # on each side
_WORDS_TO_REPLY = 40  # how long a question stays open


@dataclass(frozen=True, slots=True)
class Line:
    text: str  # without its speaker's label
    length: int  # in words
    keywords: tuple[str, ...]
    tells_when: bool


class Talk:
    def __init__(self, notes: Sequence[Note]) -> None:
        self.notes = notes
        self.lines = list(map(_read, notes))
        self.sessions = np.zeros(len(notes), int)
        self.prompts = np.full(len(notes), NO_PROMPT)  # the row of another's question that each may answer
        self.around: list[Sequence[int]] = [()] * len(notes)  # the rows near each, itself included
        by_thread = sorted(range(len(notes)), key=lambda row: _thread(notes[row]))
        for number, (_, session) in enumerate(groupby(by_thread, key=lambda row: _session(notes[row]))):
            rows = list(session)
            self.sessions[rows] = number
            self._link(rows)

    def keywords_around(self, row: int) -> list[str]:
        return list(chain.from_iterable(self.lines[near].keywords for near in self.around[row]))

    def said_before(self, row: int, count: int) -> str:
        """The last `count` words before a turn. Facts and summaries stand by themselves."""
        earlier = (near for near in self.around[row] if near < row and self.notes[row].lane is Lane.VERBATIM)
        return " ".join(" ".join(self.lines[near].text for near in earlier).split()[-count:]) if count else ""

    def new_keywords(self) -> list[int]:
        """For each memory, how many of its keywords its conversation had not yet had."""
        seen: dict[tuple[str, Lane], set[str]] = {}
        counts = []
        for note, line in zip(self.notes, self.lines, strict=True):
            earlier = seen.setdefault((note.conversation, note.lane), set())
            counts.append(len(set(line.keywords) - earlier))
            earlier.update(line.keywords)
        return counts

    def _link(self, rows: Sequence[int]) -> None:
        ends = np.cumsum([self.lines[row].length for row in rows])
        starts = np.r_[0, ends[:-1]]
        firsts = np.searchsorted(ends, starts - _WORDS_AROUND, side="right")
        lasts = np.searchsorted(starts, ends + _WORDS_AROUND)
        for place, row in enumerate(rows):
            self.around[row] = rows[firsts[place] : lasts[place]]
            for earlier in range(firsts[place], place):
                asks = (
                    "?" in self.lines[rows[earlier]].text and starts[place] - ends[earlier] < _WORDS_TO_REPLY
                )
                if asks and self.notes[rows[earlier]].speaker != self.notes[row].speaker:
                    self.prompts[row] = rows[earlier]


@lru_cache(maxsize=2**13)  # a growing store is indexed again and again
def _read(note: Note) -> Line:
    text = note.text.removeprefix(f"{note.speaker}: ")
    return Line(text, max(1, len(text.split())), keywords(text), tells_when(text))


def _thread(note: Note) -> tuple[Lane, str]:
    """Channels are learnt in turn, and each is read by itself."""
    return note.lane, note.attributes.get("channel", "")


def _session(note: Note) -> object:
    return note.conversation, note.lane, note.session, note.time and note.time.date()
