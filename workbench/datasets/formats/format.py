"""What a format is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Question
from workbench.files import read_json


@dataclass(frozen=True)
class Source:
    """The user's file, parsed at most once however many formats look at it."""

    path: Path

    @cached_property
    def json(self) -> Any:
        return read_json(self.path)


@dataclass
class Contents:
    """What a format found. The checks and defaults that all formats share are applied afterwards."""

    conversations: list[Conversation] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    credit: str | None = None


@dataclass(frozen=True)
class Format:
    name: str
    shape: str  # how to tell it, for someone whose file was not recognised
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Contents]  # may raise ValidationError, or ValueError with a full sentence
    category_ids: Mapping[str, int] = field(default_factory=dict)  # where the files number their categories
