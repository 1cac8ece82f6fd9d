"""Whom a question is about."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lifecycle.details import words
from strategies.keywords import stop_words

_WORD = re.compile(r"(\w+)(?:['\u2019]s\b)?")
FIRST_PERSON = frozenset(("i", "me", "my", "mine", "we", "us", "our"))
_SHORTEST_NICKNAME = 3


@dataclass(frozen=True, slots=True)
class Subject:
    people: list[frozenset[str]]  # for each name in the question, in order, the speakers it may mean
    topic: str  # the question without those names, which would match every greeting


class People:
    def __init__(self, speakers: Iterable[str]) -> None:
        self._parts = {speaker: words(speaker.replace("_", " ")) + words(speaker) for speaker in speakers}

    def subject(self, question: str, asker: str | None) -> Subject:
        people: list[frozenset[str]] = []
        cased, name_ended = question[1:] != question[1:].lower(), None

        def take(match: re.Match[str]) -> str:
            nonlocal name_ended
            if asker and match[1].casefold() in FIRST_PERSON:
                people.append(frozenset([asker]))
                return match[0]
            opens = not match.start() and match[1].casefold() in stop_words()  # "Will Ana come?"
            if opens or not (meant := self._called(match[1], cased)):
                return match[0]
            if name_ended == match.start() - 1 and meant & people[-1]:  # "Ana Lee" is not Bo Lee
                people[-1] &= meant
            else:
                people.append(meant)
            name_ended = match.end()
            return ""

        topic = " ".join(_WORD.sub(take, question).split())
        return Subject(people, topic if words(topic) else question)

    def _called(self, word: str, cased: bool) -> frozenset[str]:
        """Those with this word in their name, or else those whose name it shortens."""
        folded, capital = word.casefold(), word[0].isupper()
        exact = frozenset(
            speaker
            for speaker, parts in self._parts.items()
            # Where the question has capitals, "mark" is not Mark.
            if folded in parts and (capital or word in speaker or not (cased or folded in stop_words()))
        )
        if exact or not capital or folded in stop_words():
            return exact
        return frozenset(
            speaker
            for speaker, parts in self._parts.items()
            if parts and len(folded) >= _SHORTEST_NICKNAME and parts[0].startswith(folded)
        )
