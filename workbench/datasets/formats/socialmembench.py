"""SocialMemBench: group chats of friends, families and clubs, with questions about who thinks what."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from workbench.datasets.conversation import Conversation, Turn
from workbench.datasets.dataset import Question
from workbench.datasets.formats.choices import Options, embedded, keyed
from workbench.datasets.formats.fields import Answer, Escaped, Label, Text, Time, unescaped
from workbench.datasets.formats.format import (
    Contents,
    DatasetFormat,
    DatasetSource,
    Row,
    RowFault,
    rows_of,
    validate_row,
)
from workbench.datasets.formats.turns import Numbering, tally, threaded, with_conversations, without_blanks
from workbench.datasets.layout import Layout, Part

_NAME = "socialmembench"
_NETWORK = re.compile(r"grp_[a-z0-9]+")
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d):(\d\d)(?::(\d\d))?(?:Z|[+-]\d\d:?\d\d)?")
_TABLES = {"conversations": "conversations", "questions": "qa"}


class _Message(Row):
    """`session_topic` and the planted challenges are not read, since they give answers away."""

    network_id: Label
    session_id: Label
    session_index: int | None = None
    session_date: Time | None = None
    turn_id: Label
    speaker_display_name: Text
    timestamp: Time | None = None
    message: Escaped = ""
    reply_to_turn_id: Label | None = None

    @property
    def time(self) -> datetime | None:
        return self.timestamp or self.session_date


class _Session(Row):
    session_id: Label
    session_index: int | None = None
    date: Text | None = None
    turns: list[dict[str, Any]]


class _Network(BaseModel):
    network_id: Label
    sessions: list[_Session]


class _Anchor(Row):
    turn_id: Label | None = None


class _Question(Row):
    qa_id: Label
    network_id: Label
    query_type: Text
    question: Escaped
    answer: Answer | None = None
    answer_format: Text | None = None
    options: Options = Field({}, validation_alias=AliasChoices("options_json", "options"))
    correct_option: Text | None = None
    contamination_foil: Answer | None = None
    anchors: Annotated[list[_Anchor] | None, BeforeValidator(embedded)] = Field(
        None, validation_alias=AliasChoices("evidence_anchors_json", "evidence_anchors")
    )


def _read(source: DatasetSource) -> Contents:
    contents = Contents()
    networks: defaultdict[str, dict[_Message, None]] = defaultdict(dict)  # a row that is repeated counts once
    carried: set[_Message] = set()
    for place, row in _message_rows(source):
        mended = _carried_time(row)
        message = validate_row(_Message, row | mended if mended else row, place, source.date_order)
        networks[message.network_id][message] = None
        if mended:
            carried.add(message)
    for name, messages in networks.items():
        if ids := [each.turn_id for each in messages if each in carried]:
            contents.warnings.append(tally(name, "Times such as 12:60 are read as 13:00", ids))
        turns = without_blanks(_turns(list(messages)), name, contents.warnings)
        contents.conversations.append(Conversation(name, threaded(turns, name, contents.warnings)))
    rows = (row for path in source.files("questions") for row in rows_of(path))
    numbering = Numbering()
    for place, row in rows:
        item = validate_row(_Question, row, place, None)
        id = numbering.unique(f"{item.network_id}/{item.qa_id}")
        contents.questions.append(_question(id, item, place, contents.warnings))
    return with_conversations(contents)


def _message_rows(source: DatasetSource) -> Iterator[tuple[str, Any]]:
    """The release has a row for each turn. Its source repository nests turns in sessions."""
    for place, row in (row for path in source.files("conversations") for row in rows_of(path)):
        if not (isinstance(row, dict) and "sessions" in row):
            yield place, row
            continue
        network = validate_row(_Network, row, place, None)
        for number, session in enumerate(network.sessions):
            shared = {"network_id": network.network_id, "session_date": session.date}
            shared |= session.model_dump(include={"session_id", "session_index"})
            for position, turn in enumerate(session.turns):
                yield f"{place}, sessions[{number}].turns[{position}]", turn | shared


def _carried_time(row: Any) -> dict[str, str] | None:
    """The release's model-written clocks sometimes count on past minute 59."""
    if not (isinstance(row, dict) and (found := _TIMESTAMP.fullmatch(str(row.get("timestamp")).strip()))):
        return None
    hours, minutes, seconds = (int(part or 0) for part in found.group(2, 3, 4))
    if hours > 23 or max(minutes, seconds) > 59:
        with suppress(ValueError, OverflowError):  # an impossible day is reported as in any other format
            clock = timedelta(hours=hours, minutes=minutes, seconds=seconds)
            return {"timestamp": (datetime.fromisoformat(found[1]) + clock).isoformat()}
    return None


def _turns(messages: Sequence[_Message]) -> Iterator[Turn]:
    def order(each: _Message) -> tuple[int, str, datetime, str]:
        return each.session_index or 0, each.session_id, each.time or datetime.min, each.turn_id

    numbering = Numbering()
    for each in sorted(messages, key=order):
        session = each.session_id if each.session_index is None else str(each.session_index)
        thread = {"reply_to": each.reply_to_turn_id} if each.reply_to_turn_id else {}
        id = numbering.unique(each.turn_id)
        yield Turn(id, session, each.time, each.speaker_display_name, each.message, thread)


def _question(id: str, item: _Question, place: str, warnings: list[str]) -> Question:
    offered = item.options if item.answer_format in (None, "multiple_choice") else {}
    choice, options = keyed(id, offered, item.correct_option or item.answer or "", warnings)
    if not (gold := choice or item.answer):
        raise RowFault(f"{place}: `answer` is missing.")
    return Question(
        id=id,
        conversation=item.network_id,
        text=item.question,
        gold=unescaped(gold),
        category=item.query_type,
        evidence=tuple(anchor.turn_id for anchor in item.anchors or () if anchor.turn_id),
        trap=item.contamination_foil and unescaped(item.contamination_foil),
        options={letter: unescaped(text) for letter, text in options.items()},
        rubric=_NAME,
    )


def _classify(path: Path, keys: frozenset[str]) -> Part | None:
    network = found[0] if (found := _NETWORK.match(path.stem)) else ""
    unreadable = path.name if not keys else None  # to be reported, not passed over
    if keys >= {"qa_id", "network_id", "question"} or unreadable == "qa.parquet":
        return Part("questions", network, path)
    is_chat = keys >= {"network_id", "turn_id", "message"} and "text" not in keys
    return Part("conversations", network, path) if is_chat or unreadable == "conversations.parquet" else None


def _choose(parts: Sequence[Part], named: Path) -> Iterator[Part]:
    """One copy of each table, where exports or a harness's results lie beside it."""

    def rank(part: Part) -> tuple[bool, ...]:
        table, path = _TABLES[part.kind], part.path
        as_published = table in (path.stem, *path.parts[-3:-1])
        return as_published or path == named, path.suffix == named.suffix, path.suffix == ".parquet"

    for kind in _TABLES:
        copies = [part for part in parts if part.kind == kind]
        yield from (part for part in copies if rank(part) == max(map(rank, copies)))


SOCIALMEMBENCH = DatasetFormat(
    name=_NAME,
    shape="the tables conversations and qa, as Parquet or JSON Lines",
    read=_read,
    layout=Layout(_classify, (_NAME, "data", "train", *_TABLES.values()), _choose),
)
