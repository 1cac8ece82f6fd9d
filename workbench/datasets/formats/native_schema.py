"""The keys of the native format, as they stand in a file."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from workbench.datasets.formats.fields import Answer, Text, Time

# What other formats call our keys. These only ever suggest a spelling.
_OTHER_NAMES = {
    "time": ("date", "datetime", "timestamp"),
    "speaker": ("author", "name", "role"),
    "text": ("content", "message"),
    "turns": ("messages",),
    "questions": ("qa",),
    "answer": ("gold",),
}

TurnIds = Annotated[list[Text], BeforeValidator(lambda ids: [ids] if isinstance(ids, str | int) else ids)]


class Record(BaseModel):
    """An object in the file. It may carry keys of the user's own, unless one looks like a slip for ours."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        absent = [key for key in cls.model_fields if key not in data]
        for key in data:
            if key not in cls.model_fields and (meant := _meant(key, absent)):
                raise ValueError(f"has the unknown key `{key}`, which probably should be `{meant}`")
        optional = {key for key, field in cls.model_fields.items() if not field.is_required()}
        return {key: value for key, value in data.items() if not (key in optional and _is_blank(value))}

    def ignored_keys(self) -> Iterator[str]:
        """The user's own keys, here and below, each with the lists that lead to it."""
        yield from self.model_extra or ()
        for name in type(self).model_fields:
            if isinstance(items := getattr(self, name), list):
                records = (item for item in items if isinstance(item, Record))
                yield from (f"{name}[].{key}" for record in records for key in record.ignored_keys())


class TurnRecord(Record):
    id: Text | None = None
    session: Text | None = None
    time: Time | None = None
    speaker: Text
    text: Text


class FactRecord(Record):
    about: Text | None = None
    text: Text
    sources: TurnIds = []
    time: Time | None = None


class QuestionRecord(Record):
    id: Text | None = None
    question: Text
    answer: Answer | None = None
    answerable: bool = True
    category: Text | None = None
    evidence: TurnIds = []
    trap: Answer | None = None
    asker: Text | None = None
    time: Time | None = None

    @model_validator(mode="after")
    def _is_gradable(self) -> Self:
        if self.answerable and self.answer is None:
            raise ValueError('needs an `answer`, or `"answerable": false` if it has none')
        return self


class ConversationRecord(Record):
    id: Text | None = None
    turns: list[TurnRecord]
    facts: list[FactRecord] = []
    questions: list[QuestionRecord] = []


class FileRecord(Record):
    credit: Text | None = None
    conversations: list[ConversationRecord]


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _meant(key: str, absent: list[str]) -> str | None:
    spellings = {spelling: ours for ours in absent for spelling in (ours, *_OTHER_NAMES.get(ours, ()))}
    close = get_close_matches(key.strip().lower(), spellings, n=1, cutoff=0.75)
    return spellings[close[0]] if close else None
