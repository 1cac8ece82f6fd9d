"""The `transcript` feed: the real turns, a stretch of one session at a time."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from lifecycle.memory import Lane, Note
from workbench.datasets.conversation import Fact, Turn
from workbench.learning.feed import Experience, Feed, TurnContext, plain_tags
from workbench.learning.voice import in_first_person

_LONGEST_STRETCH = 50
_STEP_BYTES = 16_000  # about 4,000 tokens, which leaves a 16k context room for what is known and the reply


@dataclass(frozen=True, slots=True)
class _Step:
    """Positions, not turns: a feed must not keep those that are read from their file on demand."""

    start: int
    stop: int
    text_start: int = 0
    text_stop: int | None = None


class TranscriptFeed(Feed):
    reads_sheets = False
    version = 2

    def __len__(self) -> int:
        return len(self._steps)

    def experience(self, position: int, context: TurnContext) -> Experience:
        step = self._steps[position]
        turns = [
            replace(turn, text=turn.text[step.text_start : step.text_stop])
            for turn in self._turns[step.start : step.stop]
        ]
        return Experience(turns[-1].time, [verbatim(turn, self.conversation.id) for turn in turns])

    @property
    def facts(self) -> Sequence[Fact]:
        fed = {turn.id for turn in self._turns}
        return [fact for fact in self.conversation.facts if fed.issuperset(fact.sources)]

    @property
    def unfed(self) -> Set[str]:
        return {turn.id for turn in self.conversation.turns} - {turn.id for turn in self._turns}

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
    def _turns(self) -> Sequence[Turn]:
        """Under a limit the earliest, since a file may list one channel or one session after another."""
        if self.max_turns is None:
            return self.conversation.turns
        turns = self.conversation.turns[:]
        dated = all(turn.time for turn in turns)
        by_time = sorted(range(len(turns)), key=lambda at: (dated and turns[at].time) or 0)
        return [turns[at] for at in sorted(by_time[: self.max_turns])]

    @cached_property
    def _steps(self) -> list[_Step]:
        turns = self._turns[:]
        places = stretches(turns, _LONGEST_STRETCH)
        return [step for place in places for step in self._divide(turns[place], place.start)]

    def _divide(self, stretch: Sequence[Turn], start: int) -> list[_Step]:
        return [_Step(start, start + len(stretch))]


class ShortStepFeed(TranscriptFeed):
    """The transcript for a strategy that hands each step to a model, whose context it has to fit."""

    def _divide(self, stretch: Sequence[Turn], start: int) -> list[_Step]:
        steps: list[_Step] = []
        room = 0
        for at, turn in enumerate(stretch, start):
            size = len(turn.text.encode())
            if steps and size <= room:
                steps[-1] = _Step(steps[-1].start, at + 1)
            else:
                steps += (_Step(at, at + 1, *piece) for piece in _pieces(turn.text))
                room = _STEP_BYTES
            room -= size
        return steps


def _pieces(text: str) -> Iterator[tuple[int, int | None]]:
    """A turn that is longer than a step is cut between words, and nothing is left out."""
    start = 0
    while start + len(head := text[start:].encode()[:_STEP_BYTES].decode(errors="ignore")) < len(text):
        end = start + (max(head.rfind(" "), head.rfind("\n")) + 1 or len(head))
        yield start, end
        start = end
    yield start, None


def verbatim(turn: Turn, conversation: str) -> Note:
    text = f"{turn.speaker}: {turn.text}"
    tags = plain_tags(turn.text, turn.speaker)
    said = turn.time, tags, turn.speaker, turn.session, turn.attributes
    return Note(text, Lane.VERBATIM, conversation, (turn.id,), *said)


def stretches(turns: Sequence[Turn], longest: int) -> list[slice]:
    """Consecutive turns of one session, at most `longest` together, in the order in which they are learnt.

    Channels go on side by side, whatever their order in the file. So they are cut into days, and take turns
    by the clock: otherwise one channel's old news would come after another's update.
    """
    side_by_side = all(turn.time and "channel" in turn.attributes for turn in turns)
    parts = ((turn.session, side_by_side and turn.time and turn.time.date()) for turn in turns)
    found, start = [], 0
    for _, run in groupby(parts):
        stop = start + len(list(run))
        found += [slice(at, min(at + longest, stop)) for at in range(start, stop, longest)]
        start = stop
    return sorted(found, key=lambda each: turns[each.stop - 1].time or 0) if side_by_side else found
