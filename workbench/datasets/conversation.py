"""What a learner may see. Nothing here can hold a question or an answer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

ATTRIBUTES = ("role", "channel", "phase", "topic", "reply_to")  # the last is a turn's id


@dataclass(frozen=True, slots=True)
class Turn:
    id: str  # unique within its conversation
    session: str
    time: datetime | None
    speaker: str
    text: str  # with the caption of a shared photo, if there was one
    # What those present could see of it, by the names in `ATTRIBUTES`.
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Fact:
    """One line of a character sheet."""

    about: str
    text: str
    sources: tuple[str, ...] = ()  # turn ids
    time: datetime | None = None  # when it was said, which is what "yesterday" in its text counts from


@dataclass(frozen=True, slots=True)
class Outline:
    """What can be said of turns without holding them."""

    turns: int
    sessions: int
    characters: int
    speakers: tuple[str, ...]
    start: datetime | None
    end: datetime | None

    @classmethod
    def of(cls, turns: Sequence[Turn]) -> Self:
        times = [turn.time for turn in turns if turn.time]
        return cls(
            turns=len(turns),
            sessions=len({turn.session for turn in turns}),
            characters=sum(len(turn.text) for turn in turns),
            speakers=tuple(dict.fromkeys(turn.speaker for turn in turns)),
            start=min(times, default=None),
            end=max(times, default=None),
        )


class LazyTurns(Sequence[Turn]):
    """Turns that stay in their file until they are used, for a dataset that is too large to hold."""

    def __init__(self, outline: Outline, read: Callable[[], tuple[Turn, ...]]) -> None:
        self.outline, self._read = outline, read

    def __len__(self) -> int:
        return self.outline.turns

    def __getitem__(self, index: int | slice) -> Any:
        return self._read()[index]

    def __iter__(self) -> Iterator[Turn]:
        return iter(self._read())


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    turns: Sequence[Turn]
    facts: tuple[Fact, ...] = ()  # in the order they came up

    @property
    def outline(self) -> Outline:
        return self.turns.outline if isinstance(self.turns, LazyTurns) else Outline.of(self.turns)

    @property
    def speakers(self) -> tuple[str, ...]:
        if isinstance(self.turns, LazyTurns):
            return self.turns.outline.speakers
        return tuple(dict.fromkeys(turn.speaker for turn in self.turns))

    @property
    def end(self) -> datetime | None:
        return self.outline.end
