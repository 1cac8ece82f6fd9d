"""The people in a store, the names that they go by, and whom a question is about."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lifecycle.english.names import words
from lifecycle.memory import Note
from strategies.keywords import stop_words

_FIRST_PERSON = frozenset(("i", "me", "my", "mine", "we", "us", "our"))
_SHORTEST_PREFIX = 3
_WORD = re.compile(r"(\w+)(?:['\u2019]s\b)?")
_NAME = r"([A-ZÀ-Þ]\w+)\b"
_INTRODUCED = re.compile(rf"\b(?i:my name is|call me) {_NAME}")
_GREETED = re.compile(rf"\b(?i:hi|hey|hello|morning|night|bye|thanks|thank you),? {_NAME}")
_TALKED_OF = re.compile(rf"\b{_NAME}(?=['\u2019]s\b| [a-z])")  # "Ana moved", and not "Thanks, Ana!"


@dataclass(frozen=True, slots=True)
class Subject:
    people: list[frozenset[str]]  # for each name in the question, in order, the speakers it may mean
    topic: str  # the question without those names, which would match every greeting


class People:
    def __init__(self, notes: Sequence[Note]) -> None:
        self._names: defaultdict[str, set[str]] = defaultdict(set)  # each name, with those who go by it
        for speaker in {note.speaker for note in notes if note.speaker}:
            for part in words(speaker) + words(speaker.replace("_", " ")):
                self._names[part].add(speaker)
        for name, speaker in _nicknames(notes):
            if name not in stop_words():
                self._names.setdefault(name, {speaker})

    def subject(self, question: str, asker: str | None) -> Subject:
        people: list[frozenset[str]] = []
        cased, name_ended = question[1:] != question[1:].lower(), None

        def take(match: re.Match[str]) -> str:
            nonlocal name_ended
            if asker and match[1].casefold() in _FIRST_PERSON:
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

    def talked_of(self, text: str) -> set[str]:
        return {
            speaker for name in _TALKED_OF.findall(text) for speaker in self._names.get(name.casefold(), ())
        }

    def _called(self, word: str, cased: bool) -> frozenset[str]:
        """Those who go by this name, or else those whose name it shortens."""
        folded, capital = word.casefold(), word[0].isupper()
        # Where the question has capitals, "mark" is not Mark.
        meant_as_name = capital or not (cased or folded in stop_words())
        exact = frozenset(each for each in self._names.get(folded, ()) if meant_as_name or word in each)
        if exact or not capital or folded in stop_words() or len(folded) < _SHORTEST_PREFIX:
            return exact
        everyone = (speaker for speakers in self._names.values() for speaker in speakers)
        return frozenset(speaker for speaker in everyone if speaker.casefold().startswith(folded))


def _nicknames(notes: Sequence[Note]) -> Iterator[tuple[str, str]]:
    """Names that people give themselves, and those that one of a pair greets the other by more than once."""
    present: defaultdict[str, set[str]] = defaultdict(set)
    greetings: Counter[tuple[str, str, str]] = Counter()
    for note in notes:
        if speaker := note.speaker:
            present[note.conversation].add(speaker)
            yield from ((name.casefold(), speaker) for name in _INTRODUCED.findall(note.text))
            greetings.update((note.conversation, speaker, name) for name in _GREETED.findall(note.text))
    for (conversation, speaker, name), count in greetings.most_common():
        if count > 1 and len(others := present[conversation] - {speaker}) == 1:
            yield name.casefold(), others.pop()
