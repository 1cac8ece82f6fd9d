"""Mending generated chats: blank messages, repeated ids, broken threads, missing files."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from workbench.datasets.conversation import Turn
from workbench.datasets.formats.format import Contents
from workbench.text import counted


class Numbering:
    """Keeps repeated ids apart: the second `m1` is `m1#2`."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def unique(self, id: str) -> str:
        self._seen[id] += 1
        return id if self._seen[id] == 1 else f"{id}#{self._seen[id]}"


def without_blanks(turns: Iterable[Turn], conversation: str, warnings: list[str]) -> tuple[Turn, ...]:
    turns = tuple(turns)
    if blank := [turn.id for turn in turns if not turn.text]:
        warnings.append(tally(conversation, "Messages without text were left out", blank))
    return tuple(turn for turn in turns if turn.text)


def threaded(turns: Sequence[Turn], conversation: str, warnings: list[str]) -> tuple[Turn, ...]:
    """`turns`, in which every `reply_to` names a turn."""
    position = {turn.id: index for index, turn in enumerate(turns)}
    parents = {turn.id: turn.attributes["reply_to"] for turn in turns if "reply_to" in turn.attributes}
    if lost := {id: parent for id, parent in parents.items() if parent not in position}:
        warnings.append(tally(conversation, "Replies to no known message count as plain ones", list(lost)))
    if early := [id for id, parent in parents.items() if position.get(parent, -1) >= position[id]]:
        warnings.append(tally(conversation, "Replies that come before their parent stay there", early))
    return tuple(
        replace(turn, attributes={key: value for key, value in turn.attributes.items() if key != "reply_to"})
        if turn.id in lost
        else turn
        for turn in turns
    )


def with_conversations(contents: Contents) -> Contents:
    """`contents` less the questions about conversations that it lacks."""
    known = {conversation.id for conversation in contents.conversations}
    lost = Counter(each.conversation for each in contents.questions if each.conversation not in known)
    contents.warnings += (
        f"No file has the messages of {name}, so the exam goes without its {counted(count, 'question')}."
        for name, count in lost.items()
    )
    asked = {each.conversation for each in contents.questions}
    if asked and (unasked := sorted(known - asked)):
        contents.warnings.append(f"No questions were found for {', '.join(unasked)}.")
    return replace(contents, questions=[each for each in contents.questions if each.conversation in known])


def tally(conversation: str, fault: str, ids: Sequence[str]) -> str:
    return f"{fault}: {counted(len(ids), 'message')} of {conversation}, the first being {ids[0]}."
