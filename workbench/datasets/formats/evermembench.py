"""EverMemBench: a year of a project's group chats for each topic, with open and multiple-choice questions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from workbench.datasets.conversation import Conversation, Turn
from workbench.datasets.dataset import Question
from workbench.datasets.formats.choices import Options, embedded, keyed
from workbench.datasets.formats.fields import Answer, Label, Prose, Text, Time
from workbench.datasets.formats.format import (
    Contents,
    DatasetFormat,
    DatasetSource,
    Row,
    rows_of,
    validate_row,
)
from workbench.datasets.formats.turns import Numbering, with_conversations, without_blanks
from workbench.datasets.layout import Layout, Part
from workbench.files import excerpt

_NAME = "evermembench"
_TOPIC_IN_NAME = re.compile(r"(?:qa|dialogue|topic|batch)?[_-]?(\d{2,3})(?:_en)?", re.IGNORECASE)
_TOPIC_IN_ID = re.compile(r"_Top(\d+)_")
_RANGE = re.compile(r"(\d{1,4})(?:\.0)?(?:\s*[-\u2013~]\s*(\d{1,4}))?")

_Topic = Annotated[Label, AfterValidator(lambda id: id.zfill(2) if id.isdigit() else id)]  # 1 was "01"


class _Message(Row):
    speaker: Text
    time: Time | None = None
    dialogue: Prose = ""
    message_index: int | None = None


class _Day(Row):
    topic_id: _Topic | None = None
    date: Time
    dialogues: Annotated[dict[Text, list[_Message] | None], BeforeValidator(embedded)] = Field({})


class _Reference(Row):
    date: Time
    group: Text
    message_index: Label | list[Label] = ""


class _Question(Row):
    topic_id: _Topic | None = None
    id: Text
    text: Text = Field(alias="Q")
    answer: Answer = Field(alias="A")
    references: Annotated[list[_Reference] | None, BeforeValidator(embedded)] = Field(None, alias="R")
    options: Options = Field({})


def _read(source: DatasetSource) -> Contents:
    contents = Contents()
    topics: defaultdict[str, list[_Day]] = defaultdict(list)
    items: list[tuple[str, _Question]] = []
    for part in source.parts:
        for place, row in _rows(part):
            if part.kind == "conversations":
                day = validate_row(_Day, row, place, source.date_order)
                topics[day.topic_id or part.unit].append(day)
            else:
                item = validate_row(_Question, row, place, source.date_order)
                in_id = _TOPIC_IN_ID.search(item.id)
                items.append((item.topic_id or part.unit or (in_id[1] if in_id else ""), item))
    named = {*topics, *(topic for topic, _ in items)} - {""}
    if len(named) > 1 and "" in (*topics, *(topic for topic, _ in items)):
        raise ValueError("A file names no topic, so put each topic's files in a folder such as 01.")
    only = next(iter(named), "topic")
    for topic in sorted(topics):
        turns = without_blanks(_turns(topics[topic]), topic or only, contents.warnings)
        contents.conversations.append(Conversation(topic or only, turns))
    contents.questions = [_question(topic or only, item, contents.warnings) for topic, item in items]
    return with_conversations(contents)


def _rows(part: Part) -> Iterator[tuple[str, Any]]:
    """Days or questions. The older layout wraps them in one object, and keys the days by their dates."""
    for place, row in rows_of(part.path):
        whole = row if isinstance(row, dict) else {}
        if isinstance(questions := whole.get("qars"), list):
            yield from ((f"{part.path}, qars[{number}]", each) for number, each in enumerate(questions))
        elif "date" not in whole and isinstance(days := whole.get("dialogues"), dict):
            yield from (
                (f"{part.path}, {excerpt(day)}", {"date": day, "dialogues": days[day]}) for day in days
            )
        else:
            yield place, row


def _turns(days: Sequence[_Day]) -> Iterator[Turn]:
    """A session is one group's day, so that a step never mixes groups."""
    numbering = Numbering()
    for day in sorted(days, key=lambda day: day.date):
        for group in sorted(day.dialogues):
            session = f"{day.date:%Y-%m-%d} {group}"
            for position, each in enumerate(day.dialogues[group] or (), 1):
                index = position if each.message_index is None else each.message_index
                id, time = numbering.unique(f"{session}:{index}"), each.time or day.date
                yield Turn(id, session, time, each.speaker, each.dialogue, {"channel": group})


def _question(topic: str, item: _Question, warnings: list[str]) -> Question:
    id = f"{topic}/{item.id}"
    choice, options = keyed(id, item.options, item.answer, warnings)
    return Question(
        id=id,
        conversation=topic,
        text=item.text,
        gold=choice or item.answer,
        category="_".join(item.id.split("_")[:2]),
        evidence=tuple(
            f"{each.date:%Y-%m-%d} {each.group}:{index}"
            for each in item.references or ()
            for index in _indexes(each.message_index)
        ),
        options=options,
        rubric=_NAME,
    )


def _indexes(cited: str | list[str]) -> Iterator[int | str]:
    """Spell out "1, 4-6". Anything else stays, to be reported."""
    for piece in re.findall(r"[^,;\uff0c]+", cited if isinstance(cited, str) else ",".join(cited)):
        found = _RANGE.fullmatch(piece := piece.strip())
        yield from (found and range(int(found[1]), int(found[2] or found[1]) + 1)) or filter(None, [piece])


def _classify(path: Path, keys: frozenset[str]) -> Part | None:
    names = (_TOPIC_IN_NAME.fullmatch(name) for name in (path.stem, path.parent.name))
    topic = next((found[1] for found in names if found), "")
    if "turns" in keys:
        return None
    if "dialogues" in keys:
        return Part("conversations", topic, path)
    if keys >= {"topic_id", "speaker", "dialogue"}:
        return Part("flat", topic, path)
    return Part("questions", topic, path) if keys >= {"id", "Q", "A"} else None


def _choose(parts: Sequence[Part], named: Path) -> Iterator[Part]:
    """One copy of each topic's two files: the one that was named, else the English one."""

    def rank(part: Part) -> tuple[bool, ...]:
        return part.path == named, part.path.stem.endswith("_en"), part.path.suffix != ".parquet"

    if len({not part.unit for part in parts if part.kind == "conversations"}) > 1:
        # An export of all topics lies beside the files that it was made from.
        export = any(part.path == named and not part.unit for part in parts)
        parts = [part for part in parts if export == (not part.unit)]
    for part in parts:
        copies = [other for other in parts if (other.kind, other.unit) == (part.kind, part.unit)]
        if rank(part) == max(map(rank, copies)):
            yield part


EVERMEMBENCH = DatasetFormat(
    name=_NAME,
    shape='files of days with "dialogues", and of questions with "Q" and "A"',
    read=_read,
    layout=Layout(_classify, (_NAME, "data", "dataset", "dialogues", "qars", "train"), _choose),
)
