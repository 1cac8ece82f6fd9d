"""What a learner may see. Nothing here can hold a question or an answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Turn:
    id: str  # unique within its conversation
    session: str
    time: datetime | None
    speaker: str
    text: str  # with the caption of a shared photo, if there was one
    # What those present could see of it: `role`, `channel`, `phase`, `topic`, and `reply_to`, a turn's id.
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Fact:
    """One line of a character sheet."""

    about: str
    text: str
    sources: tuple[str, ...] = ()  # turn ids
    time: datetime | None = None  # when it was said, which is what "yesterday" in its text counts from


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    turns: tuple[Turn, ...]
    facts: tuple[Fact, ...] = ()  # in the order they came up

    @property
    def speakers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(turn.speaker for turn in self.turns))

    @property
    def end(self) -> datetime | None:
        return max((turn.time for turn in self.turns if turn.time), default=None)
