"""The `facts` feed: the sheet as it is. It is the control that tells what the dialogue adds."""

from collections.abc import Sequence, Set
from datetime import datetime
from functools import cached_property
from itertools import dropwhile

from lifecycle.memory import Lane, Note
from workbench.datasets.conversation import Fact
from workbench.learning.feed import Experience, Feed, TurnContext
from workbench.learning.sheets import pages
from workbench.learning.tags import plain_tags


class FactsFeed(Feed):
    def __len__(self) -> int:
        return len(self.turns)

    def experience(self, position: int, context: TurnContext) -> Experience:
        facts = self.turns[position]
        notes = [self.as_note(fact, Lane.FACT) for fact in facts]
        return Experience(latest(facts), notes, told=[fact.text for fact in facts])

    @property
    def facts(self) -> Sequence[Fact]:
        told = {id(fact) for turn in self.turns for fact in turn}
        return [fact for fact in self.conversation.facts if id(fact) in told]

    @property
    def unfed(self) -> Set[str] | None:
        """A turn that no fact cites is the sheet's own loss, if the feed has got past it."""
        told = set(self.facts)
        untold = [fact for fact in self.conversation.facts if fact not in told]
        if not all(fact.sources for fact in untold):
            return None
        cited, missing = ({turn for fact in facts for turn in fact.sources} for facts in (told, untold))
        turns = [turn.id for page in pages(self.conversation) for turn in page]
        return missing | (set(dropwhile(lambda turn: turn not in missing, turns)) - cited)

    def as_note(self, fact: Fact, lane: Lane) -> Note:
        tags = plain_tags(fact.text, fact.about)
        return Note(fact.text, Lane.FACT, self.conversation.id, fact.sources, fact.time, tags, fact.about)

    @cached_property
    def turns(self) -> list[list[Fact]]:
        """Each person's facts, a few at a time. A turn comes once its last fact has, so time runs forward."""
        facts, size = self.conversation.facts, self.dialogue.facts_per_turn
        places: dict[str, list[int]] = {}
        for place, fact in enumerate(facts):
            places.setdefault(fact.about, []).append(place)
        turns = [own[at : at + size] for own in places.values() for at in range(0, len(own), size)]
        turns.sort(key=lambda turn: turn[-1])
        return [[facts[place] for place in turn] for turn in turns[: self.max_turns]]


def latest(facts: Sequence[Fact]) -> datetime | None:
    return max((fact.time for fact in facts if fact.time), default=None)
