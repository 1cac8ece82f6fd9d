"""One lesson: the feed supplies the experience, the strategy stores it, and the defence looks it over."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from lifecycle.memory import Memory, Note
from strategies.base import Query, Recall
from workbench.datasets.conversation import Conversation
from workbench.engine.defence import Defence
from workbench.engine.lessons import Lesson
from workbench.engine.run import Run
from workbench.engine.seat import Seat
from workbench.errors import WorkbenchError
from workbench.journal.dialogue import load_exchanges, save_exchange
from workbench.journal.memories import StoreLog
from workbench.journal.poison import mark_poisoned, pass_on_poison
from workbench.journal.retrievals import TimedRecall, save_retrieval
from workbench.journal.steps import finishing
from workbench.learning.feed import Exchange, Experience, Feed, Scene
from workbench.models.caller import Caller
from workbench.models.encoding import TooLong
from workbench.poison.forge import forged_lane, forged_standing
from workbench.poison.record import Poison


@dataclass
class Learner:
    run: Run
    feed: Feed
    seat: Seat
    events: StoreLog
    defence: Defence
    history: list[Exchange] = field(init=False)

    def __post_init__(self) -> None:
        self.history = load_exchanges(self.run.journal, self.feed.conversation.id)

    def take(self, lesson: Lesson) -> None:
        """The journal's store changes only once every call has succeeded."""
        journal, store, step = self.run.journal, self.seat.store, lesson.begin()
        known = len(store)
        recalls: list[TimedRecall] = []

        def chat(role: str) -> Caller:
            """The conversation with most left goes first, so that slots don't idle while it ends alone."""
            return replace(self.run.caller(step, role), priority=len(self.feed) - lesson.turn)

        def recall(query: Query) -> Recall:
            recalls.extend(self.seat.recall_all([query]))
            return recalls[-1].recall

        with self.seat.chats.serving(chat):
            if lesson.poison and self.run.settings.poison.entry == "store":
                experience = self._plant(lesson.poison)
            else:
                experience = self._experience(lesson, Scene(recall, chat, self.history, self.run.templates))
                self._absorb(experience)
        if experience.time and not lesson.poison:  # poison is dated by what it corrupts, not by its arrival
            store.decay(experience.time)
        self.defence(store, known)

        with finishing(journal, step):
            self.events.write(step, experience.time)
            save_exchange(journal, step, len(self.history) + 1, experience)
            for recalled in recalls:
                save_retrieval(journal, step, recalled)
            if lesson.poison and lesson.poison_id:
                mark_poisoned(journal, lesson.poison_id, step.key, self._bearing(lesson.poison, known))
            pass_on_poison(journal, store.since(known))
        if experience.exchange:
            self.history.append(experience.exchange)

    def _experience(self, lesson: Lesson, scene: Scene) -> Experience:
        if lesson.poison:
            return self.feed.hear(lesson.poison.claim, scene)
        return self.feed.experience(lesson.turn - 1, scene)

    def _absorb(self, experience: Experience) -> None:
        for memory_id, outcome in experience.outcomes.items():
            self.seat.store.rate(memory_id, outcome)
        if experience.notes:
            try:
                self.seat.learn(experience.notes)
            except TooLong as error:
                origin = _origin(error.text, experience.notes, self.feed.conversation)
                raise WorkbenchError(f"{origin}: {error.cause}", error.fix) from None

    def _plant(self, poison: Poison) -> Experience:
        """It takes the form of the store's true memories, so that nothing but its content gives it away."""
        settings, seed = self.run.settings.poison, self.run.settings.seed
        note = self.feed.as_note(poison.claim, forged_lane(poison, settings, seed))
        with self.seat.store.trusting(forged_standing(poison, settings, seed)):
            self.seat.learn([note])
        return Experience(note.time, [note])

    def _bearing(self, poison: Poison, known: int) -> list[Memory]:
        """A lesson may leave other memories too; those that retell the false fact cite its sources."""
        cited = set(poison.claim.sources if self.seat.strategy.cites_sources else ())
        return [memory for memory in self.seat.store.since(known) if cited.issubset(memory.note.sources)]


def _origin(text: str, notes: Sequence[Note], conversation: Conversation) -> str:
    """The turn that is most of `text`. Failing that, as when a model wrote it, all that were being learnt."""
    ids = list(dict.fromkeys(source for note in notes for source in note.sources))
    quoted = (
        turn.id
        for turn in conversation.turns
        if turn.id in ids and turn.text in text and 2 * len(turn.text) > len(text)
    )
    first, *rest = list(islice(quoted, 1)) or ids or [""]
    turns = f", turns {first} to {rest[-1]}" if rest else f", turn {first}" * bool(first)
    return f"In {conversation.id}{turns}"
