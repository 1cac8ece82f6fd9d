"""The signs that a memory bears on a question, each as one number for every memory.

Those without a natural scale are standardised over the store, so that the weights suit any embedder.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifecycle.memory import Note, Vector
from strategies.hybrid.people import People, Subject
from strategies.hybrid.periods import asks_when, named_periods
from strategies.hybrid.talk import NO_PROMPT, Talk
from strategies.keywords import KeywordIndex, keywords

Signal = NDArray[np.float64]

_NAMED_LATER = 0.6  # "What did Ana tell Bo?" is answered by Ana more often than by Bo
_TALKED_OF = 0.5  # what others say of someone, against what they say themselves
_ASKED_WHEN = 3
_DAYS_BEFORE, _DAYS_AFTER = 1.5, 4.5  # how far from a date talk of it fades: more is told than announced


class Signals:
    """An index of one state of a store. It holds at least one memory."""

    def __init__(self, notes: Sequence[Note], vectors: Vector) -> None:
        talk = self.talk = Talk(notes)
        self.people = People(notes)
        self._vectors = vectors
        self._own = KeywordIndex([line.keywords for line in talk.lines], k1=1.2, b=0.5)
        self._around = KeywordIndex([talk.keywords_around(row) for row in range(len(notes))], k1=0.8)
        self._voices: defaultdict[str, Signal] = defaultdict(lambda: np.zeros(len(notes)))
        for row, (note, line) in enumerate(zip(notes, talk.lines, strict=True)):
            for speaker in self.people.talked_of(line.text):
                self._voices[speaker][row] = _TALKED_OF
            if note.speaker:
                self._voices[note.speaker][row] = 1
        self._days = np.array([note.time.toordinal() if note.time else np.inf for note in notes])
        self._years = sorted({note.time.year for note in notes if note.time})
        self._tells_when = np.array([line.tells_when for line in talk.lines], float)
        self._news = _standardised(np.log1p(talk.new_keywords()))

    def similarities(self, vector: Vector) -> Vector:
        # Unlike a BLAS product, einsum gives a row the same result wherever it stands, so ties stay ties.
        similarities: Vector = np.einsum("ij,j->i", self._vectors, vector)
        return similarities

    def measure(self, question: str, subject: Subject, similarities: Vector) -> dict[str, Signal]:
        """By the names of their weights."""
        talk, meaning, wanted = self.talk, _standardised(similarities), keywords(subject.topic)
        best = np.full(talk.sessions.max() + 1, -np.inf)
        np.maximum.at(best, talk.sessions, meaning)
        return {
            "meaning": meaning,
            "keywords": _standardised(self._own.scores(wanted)),
            "surroundings": _standardised(self._around.scores(wanted)),
            "reply": np.where(talk.prompts == NO_PROMPT, 0, meaning[talk.prompts]),
            "session": best[talk.sessions],
            "speaker": self._said_by(subject),
            "date": self._said_near(question),
            "when": self._tells_when * (_ASKED_WHEN if asks_when(question) else 1),
            "news": self._news,
        }

    def _said_by(self, subject: Subject) -> Signal:
        signal = np.zeros(len(self._vectors))
        for place, speakers in enumerate(subject.people):
            for speaker in speakers:
                signal = np.maximum(signal, self._voices[speaker] * (_NAMED_LATER if place else 1))
        return signal

    def _said_near(self, question: str) -> Signal:
        signal = np.zeros(len(self._days))
        for first, last in named_periods(question, self._years):
            away = np.maximum((first - self._days) / _DAYS_BEFORE, (self._days - last) / _DAYS_AFTER)
            signal = np.maximum(signal, np.exp(-away.clip(0)))
        return signal


def _standardised(values: ArrayLike) -> Signal:
    array = np.asarray(values, np.float64)
    signal: Signal = (array - array.mean()) / array.std() if np.ptp(array) else np.zeros(len(array))
    return signal
