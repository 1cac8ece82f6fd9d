"""Memories read as a conversation: what was said around each.

Distances are counted in words, not in messages, so that a burst of short messages is like one long turn.
"""

from array import array
from collections import defaultdict
from collections.abc import Hashable
from functools import partial
from itertools import count

import numpy as np
from numpy.typing import NDArray

from lifecycle.memory import Lane, Note
from strategies.keywords import Counts

Rows = NDArray[np.int64]
Spans = tuple[Rows, Rows]  # for each row, the start and the stop of a range of places that includes its own

NO_PROMPT = -1
_WORDS_AROUND = 80  # on each side
_WORDS_LEADING_UP = 30
_WORDS_TO_REPLY = 40  # how long a question stays open


class Talk:
    """It holds a few numbers for each memory, from which the `Layout` follows."""

    def __init__(self) -> None:
        self.notes: list[Note] = []
        self.threads: defaultdict[tuple[Lane, str], array[int]] = defaultdict(partial(array, "q"))  # rows
        self.sessions, self.speakers, self.lengths, self.asks = array("q"), array("q"), array("q"), array("b")
        self._numbers: defaultdict[Hashable, int] = defaultdict(count().__next__)
        self._layout: Layout | None = None

    def add(self, note: Note) -> None:
        text, day = unlabelled(note), note.time and note.time.date()
        # Channels are learnt in turn, and each is read by itself.
        self.threads[note.lane, note.attributes.get("channel", "")].append(len(self.notes))
        self.notes.append(note)
        self.sessions.append(self._numbers[note.conversation, note.lane, note.session, day])
        self.speakers.append(self._numbers[note.speaker])
        self.lengths.append(max(1, len(text.split())))
        self.asks.append("?" in text)
        self._layout = None

    @property
    def layout(self) -> "Layout":
        """Of at least one memory."""
        self._layout = self._layout or Layout(self)
        return self._layout

    def said_before(self, row: int, count: int) -> str:
        """The last `count` words before a turn. Facts and summaries stand by themselves."""
        if not count or self.notes[row].lane is not Lane.VERBATIM:
            return ""
        earlier = (unlabelled(self.notes[near]) for near in self.layout.rows_around(row) if near < row)
        return " ".join(" ".join(earlier).split()[-count:])


class Layout:
    """The talk thread by thread. A row is a memory's number, and a place is where it lies in this order."""

    def __init__(self, talk: Talk) -> None:
        rows = self._rows = np.concatenate([talk.threads[thread] for thread in sorted(talk.threads)])
        places = np.empty_like(rows)
        places[rows] = np.arange(len(rows))
        sessions, lengths = _runs(np.array(talk.sessions)[rows]), np.array(talk.lengths)[rows]
        # The gap keeps sessions out of each other's reach.
        ends = np.cumsum(lengths) + _WORDS_AROUND * sessions
        starts = ends - lengths
        self.around: Spans = (
            np.searchsorted(ends, starts - _WORDS_AROUND, side="right")[places],
            np.searchsorted(starts, ends + _WORDS_AROUND)[places],
        )
        self.lead_up: Spans = (
            np.searchsorted(ends, starts - _WORDS_LEADING_UP, side="right")[places],
            places + 1,
        )
        asked = _last_asked_by_another(np.array(talk.asks, bool)[rows], np.array(talk.speakers)[rows])
        is_open = (asked != NO_PROMPT) & (starts - ends[asked] < _WORDS_TO_REPLY)
        self.sessions: Rows = sessions[places]
        self.prompts: Rows = np.where(is_open, rows[asked], NO_PROMPT)[places]  # the question each may answer

    def rows_around(self, row: int) -> list[int]:
        starts, stops = self.around
        rows: list[int] = self._rows[starts[row] : stops[row]].tolist()
        return rows

    def summed(self, counts: Counts, spans: Spans) -> Counts:
        (starts, stops), totals = spans, np.r_[0, np.cumsum(counts[self._rows])]
        sums: Counts = totals[stops] - totals[starts]
        return sums


def unlabelled(note: Note) -> str:
    return note.text.removeprefix(f"{note.speaker}: ")


def _runs(values: Rows) -> Rows:
    """For each value, the number of the run of equal values that it is in."""
    runs: Rows = np.cumsum(np.diff(values, prepend=values[:1]) != 0)
    return runs


def _last_asked_by_another(asks: NDArray[np.bool], speakers: Rows) -> Rows:
    """For each place, that of the latest question before it from someone else."""
    questions = np.r_[NO_PROMPT, np.flatnonzero(asks)]
    askers = np.r_[-1, speakers[asks]]  # no one asked the first
    runs, latest = _runs(askers), np.searchsorted(questions, np.arange(len(asks))) - 1
    before_run = np.searchsorted(runs, runs) - 1  # for each question, the latest from another than its asker
    places: Rows = questions[np.where(askers[latest] == speakers, before_run[latest], latest)]
    return places
