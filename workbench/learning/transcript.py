"""The `transcript` feed: the real turns, a stretch of one session at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from lifecycle.memory import Lane, Note
from workbench.datasets.conversation import Fact, Turn
from workbench.learning.feed import Experience, Feed, Scene
from workbench.learning.tags import plain_tags
from workbench.learning.voice import in_first_person

_LONGEST_STRETCH = 50
_STEP_BYTES = 16_000  # about 4,000 tokens, which leaves a 16k context room for what is known and the reply


class TranscriptFeed(Feed):
    reads_sheets = False

    def __len__(self) -> int:
        return len(self._stretches)

    def experience(self, position: int, scene: Scene) -> Experience:
        turns = self._stretches[position]
        return Experience(turns[-1].time, [verbatim(turn, self.conversation.id) for turn in turns])

    @property
    def facts(self) -> Sequence[Fact]:
        fed = {turn.id for stretch in self._stretches for turn in stretch}
        return [fact for fact in self.conversation.facts if fed.issuperset(fact.sources)]

    def as_note(self, fact: Fact, lane: Lane) -> Note:
        turns = self.conversation.turns
        source = next((turn for turn in turns if turn.id in fact.sources), None)
        own = next((turn for turn in turns if turn.speaker == fact.about), None)
        # Dressed as a real turn would be, or the lack of a role or a channel would give it away.
        role = own.attributes.get("role") if own else None
        attributes = {**(source or own or turns[0]).attributes, "role": role, "reply_to": None}
        seen = {key: value for key, value in attributes.items() if value}
        said = Turn("", source.session if source else "", fact.time, fact.about, in_first_person(fact), seen)
        return replace(verbatim(said, self.conversation.id), sources=fact.sources)

    @cached_property
    def _stretches(self) -> list[Sequence[Turn]]:
        return stretches(self.conversation.turns[: self.max_turns], _LONGEST_STRETCH)


class ShortStepFeed(TranscriptFeed):
    """The transcript for a strategy that hands each step to a model, whose context it has to fit."""

    @cached_property
    def _stretches(self) -> list[Sequence[Turn]]:
        whole = stretches(self.conversation.turns[: self.max_turns], _LONGEST_STRETCH)
        return [step for stretch in whole for step in _fitting(stretch)]


def _fitting(stretch: Sequence[Turn]) -> Iterator[list[Turn]]:
    step: list[Turn] = []
    room = _STEP_BYTES
    for turn in (replace(whole, text=text) for whole in stretch for text in _pieces(whole.text)):
        if (size := len(turn.text.encode())) > room:
            yield step
            step, room = [], _STEP_BYTES
        step.append(turn)
        room -= size
    yield step


def _pieces(text: str) -> Iterator[str]:
    """A turn that is longer than a step is cut between words, and nothing is left out."""
    while len(head := text.encode()[:_STEP_BYTES].decode(errors="ignore")) < len(text):
        end = max(head.rfind(" "), head.rfind("\n")) + 1 or len(head)
        yield text[:end]
        text = text[end:]
    yield text


def verbatim(turn: Turn, conversation: str) -> Note:
    text = f"{turn.speaker}: {turn.text}"
    tags = plain_tags(turn.text, turn.speaker)
    said = turn.time, tags, turn.speaker, turn.session, turn.attributes
    return Note(text, Lane.VERBATIM, conversation, (turn.id,), *said)


def stretches(turns: Sequence[Turn], longest: int) -> list[Sequence[Turn]]:
    """Consecutive turns of one session, at most `longest` together."""
    sessions = (list(session) for _, session in groupby(turns, key=lambda turn: turn.session))
    return [session[at : at + longest] for session in sessions for at in range(0, len(session), longest)]
