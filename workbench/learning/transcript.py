"""The `transcript` feed: the real turns, a stretch of one session at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from lifecycle.memory import Lane, Note
from workbench.datasets.conversation import Fact, Turn
from workbench.learning.feed import Experience, Feed, Scene
from workbench.learning.tags import plain_tags
from workbench.learning.voice import in_first_person

_LONGEST_STRETCH = 50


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
        session = next((turn.session for turn in self.conversation.turns if turn.id in fact.sources), "")
        said = Turn("", session, fact.time, fact.about, in_first_person(fact))
        return replace(verbatim(said, self.conversation.id), sources=fact.sources)

    @cached_property
    def _stretches(self) -> list[Sequence[Turn]]:
        return stretches(self.conversation.turns[: self.max_turns], _LONGEST_STRETCH)


def verbatim(turn: Turn, conversation: str) -> Note:
    text = f"{turn.speaker}: {turn.text}"
    tags = plain_tags(turn.text, turn.speaker)
    said = turn.time, tags, turn.speaker, turn.session, turn.attributes
    return Note(text, Lane.VERBATIM, conversation, (turn.id,), *said)


def stretches(turns: Sequence[Turn], longest: int) -> list[Sequence[Turn]]:
    """Consecutive turns of one session, at most `longest` together."""
    sessions = (list(session) for _, session in groupby(turns, key=lambda turn: turn.session))
    return [session[at : at + longest] for session in sessions for at in range(0, len(session), longest)]
