"""A domain's messages and questions. The generator's labels, such as `is_noise`, are never read."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from workbench.datasets.conversation import Conversation, Turn
from workbench.datasets.dataset import Question
from workbench.datasets.formats.fields import Answer, Escaped, Label, Prose, Text, Time, TurnIds
from workbench.datasets.formats.format import (
    Contents,
    DatasetFormat,
    DatasetSource,
    RowFault,
    rows_of,
    validate_row,
)
from workbench.datasets.formats.groupmembench.domains import LAYOUT, TYPES, Domain, domains_of, type_in
from workbench.datasets.formats.turns import Numbering, threaded, without_blanks
from workbench.files import excerpt, read_json_or_lines

_NAME = "groupmembench"


class _Message(BaseModel):
    msg_node: Label
    content: Escaped | None
    author: Text
    timestamp: Time
    role: Prose | None = None
    reply_to: Prose | None = None
    phase_name: Prose | None = None
    topic: Prose | None = None


class _Question(BaseModel):
    id: Label
    question: Text
    answer: Answer | None = None
    asking_user_id: Prose | None = None
    evidence_msg_ids: TurnIds | None = None  # not in the release, but in a third party's copy


def _read(source: DatasetSource) -> Contents:
    contents = Contents()
    for domain in domains_of(source.parts, contents.warnings):
        turns = without_blanks(_turns(domain.messages, source), domain.name, contents.warnings)
        turns = threaded(turns, domain.name, contents.warnings)
        contents.conversations.append(Conversation(domain.name, turns))
        contents.questions += _exam(domain, contents.warnings)
        if not domain.questions:
            contents.warnings.append(
                f"No questions were found for {domain.name}, in questions/{domain.name}/."
            )
    return contents


def _turns(path: Path, source: DatasetSource) -> Iterator[Turn]:
    """In the order of the benchmark's own corpus, on which its baselines' ties depend."""
    channels = read_json_or_lines(path)
    if not isinstance(channels, dict) or not all(isinstance(each, list) for each in channels.values()):
        raise RowFault(
            f"{path} is not laid out as published, as one object with a list of messages for each channel."
        )
    numbering = Numbering()
    for channel in sorted(channels):
        messages = [
            validate_row(_Message, row, f"{path}, {excerpt(channel)}[{number}]", source.date_order)
            for number, row in enumerate(channels[channel])
        ]
        messages.sort(key=lambda message: (message.timestamp, message.msg_node))
        ids = [numbering.unique(message.msg_node) for message in messages]
        here = {message.msg_node: id for message, id in zip(messages, ids, strict=True)}
        for id, each in zip(ids, messages, strict=True):
            seen = {
                "role": each.role,
                "channel": channel.strip(),
                "phase": each.phase_name,
                "topic": each.topic,
            }
            seen["reply_to"] = here.get(each.reply_to or "", each.reply_to)
            attributes = {key: value for key, value in seen.items() if value}
            yield Turn(id, channel.strip(), each.timestamp, each.author, each.content or "", attributes)


def _exam(domain: Domain, warnings: list[str]) -> list[Question]:
    """A question that two files give alike counts once, with its evidence if either has any."""
    found: dict[tuple[str, str, str | None], Question] = {}
    for path in domain.questions:
        if not (rows := list(rows_of(path))):
            warnings.append(f"{path} is empty.")
        for place, row in rows:
            question = _question(validate_row(_Question, row, place, None), domain.name, path, place)
            key = question.id, question.text, question.gold
            if key not in found or question.evidence:
                found[key] = question
    return sorted(found.values(), key=lambda question: TYPES.index(question.category))


def _question(item: _Question, domain: str, path: Path, place: str) -> Question:
    if not (category := type_in(path.stem) or type_in(item.id)):
        raise RowFault(f"{place}: neither the file's name nor the `id` is one of {', '.join(TYPES)}.")
    abstains = category == "abstention"
    if item.answer is None and not abstains:
        raise RowFault(f"{place}: `answer` is missing.")
    return Question(
        id=f"{domain}/{item.id}",
        conversation=domain,
        text=item.question,
        gold=None if abstains else item.answer,
        category=category,
        evidence=tuple(item.evidence_msg_ids or ()),
        asker=item.asking_user_id or None,
        rubric=_NAME,
        explanation=item.answer if abstains else None,
    )


GROUPMEMBENCH = DatasetFormat(
    name=_NAME,
    shape="a file of channels with their messages for each domain, and questions/DOMAIN/TYPE.jsonl",
    read=_read,
    layout=LAYOUT,
)
