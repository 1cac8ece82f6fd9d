"""The `transcript` feed: the real turns, a stretch of one session at a time."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from lifecycle.memory import Lane, Note
from workbench.datasets.conversation import Turn
from workbench.learning.feed import Experience, Feed, Scene
from workbench.learning.tags import plain_tags

_LONGEST_STRETCH = 50


class TranscriptFeed(Feed):
    reads_sheets = False

    def __len__(self) -> int:
        return len(self._stretches)

    def experience(self, position: int, scene: Scene) -> Experience:
        turns = self._stretches[position]
        return Experience(turns[-1].time, [verbatim(turn, self.conversation.id) for turn in turns])

    @cached_property
    def _stretches(self) -> list[Sequence[Turn]]:
        return stretches(self.conversation.turns[: self.max_turns], _LONGEST_STRETCH)


def verbatim(turn: Turn, conversation: str) -> Note:
    text = f"{turn.speaker}: {turn.text}"
    tags = plain_tags(turn.text, turn.speaker)
    return Note(text, Lane.VERBATIM, conversation, (turn.id,), turn.time, tags, turn.speaker, turn.session)


def stretches(turns: Sequence[Turn], longest: int) -> list[Sequence[Turn]]:
    """Consecutive turns of one session, at most `longest` together."""
    sessions = (list(session) for _, session in groupby(turns, key=lambda turn: turn.session))
    return [session[at : at + longest] for session in sessions for at in range(0, len(session), longest)]
