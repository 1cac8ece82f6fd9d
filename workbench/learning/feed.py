"""The Feed interface. A feed says what was experienced, and leaves the store to the strategy."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

from pydantic import Field

from lifecycle.memory import Lane, Note, Outcome
from lifecycle.settings import Settings
from strategies.base import Query, Recall
from strategies.prompting import Templates
from workbench.datasets.conversation import Conversation, Fact
from workbench.models.client import ModelClient


class Dialogue(Settings):
    facts_per_turn: int = Field(2, ge=1, description="Sheet facts told in a turn, by the `facts` feed too.")
    speaker_temperature: float = Field(0.7, ge=0, le=2, description="For the speaker's message.")
    temperature: float = Field(0, ge=0, le=2, description="For the assistant, the reaction and the sidecar.")
    speaker_history: int = Field(2, ge=0, description="Its own earlier exchanges that the speaker sees.")
    assistant_history: int = Field(4, ge=0, description="Earlier exchanges that the assistant sees.")
    max_facts: int = Field(6, ge=1, description="The most facts that the sidecar may write in a turn.")
    message_tokens: int = Field(300, ge=16, description="The cap on a message, a reply or a reaction.")
    sidecar_tokens: int = Field(800, ge=16, description="The cap on the sidecar's reply.")


@dataclass(frozen=True, slots=True)
class Exchange:
    """One turn of simulated dialogue."""

    speaker: str
    message: str
    reply: str
    reaction: str


@dataclass(frozen=True, slots=True)
class Experience:
    time: datetime | None
    notes: Sequence[Note]
    outcomes: Mapping[str, Outcome] = field(default_factory=dict)  # by memory id
    exchange: Exchange | None = None
    told: Sequence[str] = ()  # the sheet's lines behind it
    dropped: Sequence[str] = ()  # what the sidecar wrote and the speaker never said


@dataclass(frozen=True, slots=True)
class TurnContext:
    """What surrounds one turn."""

    recall: Callable[[Query], Recall]
    chat: Callable[[str], ModelClient]  # the model that plays a role
    history: Sequence[Exchange]  # the conversation's earlier turns
    templates: Templates


class Feed(ABC):
    roles: ClassVar[tuple[str, ...]] = ()  # the chat roles it needs
    prompts: ClassVar[tuple[str, ...]] = ()
    reads_sheets: ClassVar[bool] = True
    version: ClassVar[int] = 1  # raise it when the same replies would give other prompts or notes

    def __init__(self, conversation: Conversation, dialogue: Dialogue, max_turns: int | None) -> None:
        self.conversation = conversation
        self.dialogue = dialogue
        self.max_turns = max_turns

    @abstractmethod
    def __len__(self) -> int:
        """The number of steps."""

    @property
    @abstractmethod
    def facts(self) -> Sequence[Fact]:
        """The sheet's facts that those steps cover."""

    @property
    @abstractmethod
    def unfed(self) -> Set[str] | None:
        """The ids of the turns that `max_turns` keeps from the learner. None if there is no telling which."""

    @abstractmethod
    def experience(self, position: int, context: TurnContext) -> Experience: ...

    @abstractmethod
    def as_note(self, fact: Fact, lane: Lane) -> Note:
        """A fact in the form that this feed's notes have: in `lane`, if it writes to that."""

    def hear(self, fact: Fact, context: TurnContext) -> Experience:
        """One more step, in which a fact that isn't on the sheet arrives like those that are."""
        return Experience(fact.time, [self.as_note(fact, Lane.FACT)], told=[fact.text])


# Capitalised words inside a sentence (people, places, months), and years.
_TAG = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ]\w+(?: [A-ZÀ-Þ]\w+)*|\b(?:19|20)\d\d\b")


def plain_tags(text: str, person: str) -> tuple[str, ...]:
    return tidy_tags([person, *_TAG.findall(text)])


def tidy_tags(tags: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (tag.strip().casefold() for tag in tags))))
