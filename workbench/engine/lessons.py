"""The order in which a conversation is learnt: its feed's turns, and any poison among them."""

from dataclasses import dataclass

from workbench.engine.settings import RunSettings
from workbench.journal.journal import Journal
from workbench.journal.poison import load_poison
from workbench.journal.steps import Phase, Step
from workbench.learning.feed import Feed
from workbench.poison.forge import arrival
from workbench.poison.record import Poison


@dataclass(frozen=True, slots=True)
class Lesson:
    conversation: str
    turn: int  # from 1; for poison, the turn that it follows
    poison_id: str | None = None
    poison: Poison | None = None

    def begin(self) -> Step:
        """True turns keep their names, and so their seeds, in a poison run and its clean twin."""
        return Step(Phase.LEARN, self.conversation, f"{self.poison_id or self.conversation}/{self.turn}")


def lessons(journal: Journal, feed: Feed, settings: RunSettings) -> list[Lesson]:
    name, turns = feed.conversation.id, len(feed)
    true = [Lesson(name, turn) for turn in range(1, turns + 1)]
    false = [
        Lesson(name, arrival(poison, turns, settings.poison, settings.seed), poison_id, poison)
        for poison_id, poison in load_poison(journal, name).items()
    ]
    return sorted(true + false, key=lambda lesson: lesson.turn)
