"""The keys of the native format, as they stand in a file."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from workbench.datasets.conversation import ATTRIBUTES
from workbench.datasets.formats.choices import Options
from workbench.datasets.formats.fields import Answer, Label, Text, Time, TurnIds, is_blank
from workbench.datasets.rubrics import RUBRICS
from workbench.files import excerpt

# Few datasets have these, and users' own keys often resemble them: they are never suggested, and a value
# that can't be meant for them is ignored.
RARE_KEYS = (*ATTRIBUTES, "options", "rubric", "explanation")
_OPTIONS = TypeAdapter(Options)

# What other formats call our keys. These only ever suggest a spelling.
_OTHER_NAMES = {
    "time": ("date", "datetime", "timestamp"),
    "speaker": ("author", "name", "role"),
    "text": ("content", "message"),
    "turns": ("messages",),
    "questions": ("qa",),
    "answer": ("gold",),
    "conversation": ("chat", "conv_id", "sample_id"),
}


class NativeRecord(BaseModel):
    """An object in the file. It may carry keys of the user's own, unless one looks like a slip for ours."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        required = cls.known_keys()
        if slip := find_slip(data, required):
            raise ValueError(f"has the unknown key {slip}")
        return {
            f"{key} ({excerpt(value)})" if key in required and _is_not_ours(key, value) else key: value
            for key, value in data.items()
            if required.get(key, True) or not is_blank(value)
        }

    @classmethod
    @cache
    def known_keys(cls) -> dict[str, bool]:
        """Each key, and whether it is required."""
        return {key: field.is_required() for key, field in cls.model_fields.items()}

    def ignored_keys(self) -> Iterator[str]:
        """The user's own keys, here and below, each with the lists that lead to it."""
        yield from self.model_extra or ()
        for name in self.known_keys():
            if isinstance(items := getattr(self, name), list):
                records = (item for item in items if isinstance(item, NativeRecord))
                yield from (f"{name}[].{key}" for record in records for key in record.ignored_keys())


class TurnRecord(NativeRecord):
    id: Label | None = None
    session: Label | None = None
    time: Time | None = None
    speaker: Text
    text: Text
    role: Text | None = None
    channel: Text | None = None
    phase: Text | None = None
    topic: Text | None = None
    reply_to: Label | None = None


class FactRecord(NativeRecord):
    about: Text | None = None
    text: Text
    sources: TurnIds = []
    time: Time | None = None


class QuestionRecord(NativeRecord):
    id: Label | None = None
    question: Text
    answer: Answer | None = None
    answerable: bool = True
    category: Label | None = None
    evidence: TurnIds = []
    trap: Answer | None = None
    asker: Text | None = None
    time: Time | None = None
    options: Options = {}
    rubric: Text | None = None
    explanation: Text | None = None

    @model_validator(mode="after")
    def _is_gradable(self) -> Self:
        if self.answerable and self.answer is None:
            raise ValueError("needs an `answer`, or `answerable` set to false if it has none")
        return self


class ConversationRecord(NativeRecord):
    id: Label | None = None
    turns: list[TurnRecord]
    facts: list[FactRecord] = []
    questions: list[QuestionRecord] = []


class FileRecord(NativeRecord):
    credit: Text | None = None
    conversations: list[ConversationRecord]


def find_slip(keys: Collection[str], ours: Collection[str]) -> str | None:
    """An unknown key that resembles one of ours that is absent, and what it probably should be."""
    ours = [key for key in ours if key not in RARE_KEYS]
    for key in keys:
        if key not in ours and (meant := _meant(key, tuple(each for each in ours if each not in keys))):
            return f"`{key}`, which probably should be `{meant}`"
    return None


def _is_not_ours(key: str, value: Any) -> bool:
    if key == "rubric":
        return value not in RUBRICS
    if key == "options":
        try:
            _OPTIONS.validate_python(value)
        except ValidationError:
            return True
        return False
    return key in RARE_KEYS and isinstance(value, bool | list | dict)


@lru_cache(maxsize=1024)
def _meant(key: str, absent: tuple[str, ...]) -> str | None:
    spellings = {spelling: ours for ours in absent for spelling in (ours, *_OTHER_NAMES.get(ours, ()))}
    close = get_close_matches(key.strip().lower(), spellings, n=1, cutoff=0.75)
    return spellings[close[0]] if close else None
