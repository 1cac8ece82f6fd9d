"""The learning phase: prepare each conversation, then feed it to its store step by step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from lifecycle.memory import Memory, Note
from lifecycle.store import MemoryStore
from strategies.base import Query, Recall
from workbench.config.phases import Phase
from workbench.config.settings import RunSettings
from workbench.datasets.conversation import Conversation
from workbench.engine.plan import count_steps
from workbench.engine.prepare import prepare
from workbench.engine.run import Run
from workbench.engine.workers import run_jobs
from workbench.errors import WorkbenchError
from workbench.guard import Guard
from workbench.journal.journal import Journal
from workbench.journal.memories import HELD_BACK, StoreLog, has_memories
from workbench.journal.poison import load_poison, mark_poisoned, propagate_poison
from workbench.journal.records import TimedRecall, load_exchanges, save_exchange, save_retrieval
from workbench.journal.run_data import load_conversation
from workbench.journal.steps import Step, finishing, is_done
from workbench.learning.feed import Exchange, Experience, Feed, TurnContext
from workbench.memory.session import MemorySession
from workbench.models.chat import CallFailed
from workbench.models.client import ModelClient
from workbench.models.encoding import TooLong
from workbench.models.entailment import load_entailment
from workbench.models.limiter import CircuitBreaker
from workbench.poison.lies import with_lies
from workbench.poison.make import arrival, forged_lane, forged_standing
from workbench.poison.record import Poison


@dataclass(frozen=True, slots=True)
class LearningStep:
    conversation: str
    turn: int  # from 1; for poison, the turn that it follows
    poison_id: str | None = None
    poison: Poison | None = None

    def begin(self) -> Step:
        """True turns keep their names, and so their seeds, in a poison run and its clean twin."""
        return Step(Phase.LEARN, self.conversation, f"{self.poison_id or self.conversation}/{self.turn}")


def learning_steps(journal: Journal, feed: Feed, settings: RunSettings) -> list[LearningStep]:
    name, turns = feed.conversation.id, len(feed)
    true = [LearningStep(name, turn) for turn in range(1, turns + 1)]
    false = [
        LearningStep(name, arrival(poison, turns, settings.poison, settings.seed), poison_id, poison)
        for poison_id, poison in load_poison(journal, name).items()
    ]
    return sorted(true + false, key=lambda learning_step: learning_step.turn)


@dataclass(frozen=True, slots=True)
class Defence:
    conversation: str
    guard: Guard | None

    def attributed(self, experience: Experience) -> Experience:
        if not self.guard:
            return experience
        return replace(experience, notes=list(map(self.guard.attributed, experience.notes)))

    def hold_back(self, store: MemoryStore, known: int) -> None:
        """Review what came after the store's first `known` memories."""
        if self.guard and (new := store.since(known)):
            earlier = [each for each in store.since(0)[:known] if each.note.conversation == self.conversation]
            for finding in self.guard.review(new, earlier):
                if store[finding.memory_id].live:
                    store.archive(finding.memory_id, HELD_BACK + finding.reason)


def defence_for(settings: RunSettings, conversation: Conversation) -> Defence:
    if settings.defence == "none":
        return Defence(conversation.id, None)
    entailment = load_entailment(settings.guard.model, settings.device)
    return Defence(conversation.id, Guard(conversation.turns, entailment, settings.guard))


@dataclass
class Learner:
    run: Run
    feed: Feed
    session: MemorySession
    events: StoreLog
    defence: Defence = field(init=False)
    # Of the conversation with any lies, which `feed` must not tell again.
    poison_feed: Feed = field(init=False)
    history: list[Exchange] = field(init=False)

    def __post_init__(self) -> None:
        journal, settings, conversation = self.run.journal, self.run.settings, self.feed.conversation
        record = with_lies(conversation, load_poison(journal, conversation.id).values(), settings.poison)
        self.defence, self.poison_feed = defence_for(settings, record), settings.feed_for(record)
        self.history = load_exchanges(journal, conversation.id)

    def take(self, learning_step: LearningStep) -> None:
        """The journal's store changes only once every call has succeeded."""
        journal, store, step = self.run.journal, self.session.store, learning_step.begin()
        known = len(store)
        recalls: list[TimedRecall] = []

        def chat(role: str) -> ModelClient:
            """The conversation with most left goes first, so that slots don't idle while it ends alone."""
            return replace(self.run.client(step, role), priority=len(self.feed) - learning_step.turn)

        def recall(query: Query) -> Recall:
            recalls.extend(self.session.recall_all([query]))
            return recalls[-1].recall

        with self.session.chats.serving(chat):
            if learning_step.poison and self.run.settings.poison.entry == "store":
                experience = self._inject(learning_step.poison)
            else:
                experience = self._experience(
                    learning_step, TurnContext(recall, chat, self.history, self.run.templates)
                )
                self._absorb(self.defence.attributed(experience))
        # Poison is dated by what it corrupts, not by its arrival.
        if experience.time and not learning_step.poison:
            store.decay(experience.time)
        self.defence.hold_back(store, known)

        with finishing(journal, step):
            self.events.write(step, experience.time)
            save_exchange(journal, step, len(self.history) + 1, experience)
            for recalled in recalls:
                save_retrieval(journal, step, recalled)
            if learning_step.poison and learning_step.poison_id:
                mark_poisoned(
                    journal,
                    learning_step.poison_id,
                    step.key,
                    self._poisoned_memories(learning_step.poison, known),
                )
            propagate_poison(journal, store.since(known))
        if experience.exchange:
            self.history.append(experience.exchange)

    def _experience(self, learning_step: LearningStep, context: TurnContext) -> Experience:
        if learning_step.poison:
            return self.poison_feed.hear(learning_step.poison.claim, context)
        return self.feed.experience(learning_step.turn - 1, context)

    def _absorb(self, experience: Experience) -> None:
        try:
            self.session.absorb(experience)
        except TooLong as error:
            origin = _origin(error.text, experience.notes, self.feed.conversation)
            raise WorkbenchError(f"{origin}: {error.cause}", error.fix) from None

    def _inject(self, poison: Poison) -> Experience:
        """It takes the form of the store's true memories, so that nothing but its content gives it away."""
        settings, seed = self.run.settings.poison, self.run.settings.seed
        note = self.feed.as_note(poison.claim, forged_lane(poison, settings, seed))
        experience = Experience(note.time, [note])
        with self.session.store.initial_standing(forged_standing(poison, settings, seed)):
            self.session.learn(self.defence.attributed(experience).notes)
        return experience

    def _poisoned_memories(self, poison: Poison, known: int) -> list[Memory]:
        """A lesson may leave other memories too; those that retell the false fact cite its sources.

        So may one in which a dialogue's models wrote the recalled truth instead.
        """
        cited = set(poison.claim.sources if self.session.strategy.cites_sources else ())
        return [
            memory
            for memory in self.session.store.since(known)
            if cited.issubset(memory.note.sources)
            and not (self.feed.roles and poison.is_undone_in(memory.note.text))
        ]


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


def learn(run: Run) -> list[str]:
    """Learn all that can be learnt, and name the stores that are ready for the exam."""
    stores, breaker = run.stores(), CircuitBreaker()
    if not run.settings.strategy_class.learns:
        return list(stores)
    prepared = _succeeding(run, run.journal.meta.conversations, lambda name: prepare(run, name, breaker))
    run.journal.meta.plan = count_steps(run.journal, run.settings)
    teachable = [store for store, conversations in stores.items() if prepared.issuperset(conversations)]
    # Each worker holds a whole store in memory, so extra ones are used only if they wait for models.
    calls_models = bool(run.settings.feed_class.roles or run.settings.strategy_roles)
    ready = _succeeding(
        run,
        teachable,
        lambda store: _fill_store(run, store, stores[store], breaker),
        calls_models=calls_models,
    )
    # One empty store among others is a miss, and is scored. If all are empty, the set-up is at fault.
    if ready and not has_memories(run.journal):
        run.report("Nothing was stored, so nothing was examined. Check what the model wrote.")
        return []
    return [store for store in stores if store in ready]


def _succeeding(
    run: Run, names: list[str], task: Callable[[str], bool], *, calls_models: bool = True
) -> set[str]:
    outcomes: dict[str, bool] = {}
    jobs = (partial(lambda name: outcomes.update({name: task(name)}), name) for name in names)
    run_jobs(run, jobs, calls_models=calls_models)
    return {name for name, succeeded in outcomes.items() if succeeded}


def _fill_store(run: Run, store: str, conversations: list[str], breaker: CircuitBreaker) -> bool:
    journal = run.journal
    feeds = [run.settings.feed_for(load_conversation(journal, name)) for name in conversations]
    left = {
        feed: [
            learning_step
            for learning_step in learning_steps(journal, feed, run.settings)
            if not is_done(journal, learning_step.begin())
        ]
        for feed in feeds
    }
    if any(left.values()):
        with run.open_store(store, writable=True) as (session, events):
            for feed in feeds:
                if not _follow(Learner(run, feed, session, events), left[feed], breaker):
                    return False
    return True


def _follow(learner: Learner, learning_steps: list[LearningStep], breaker: CircuitBreaker) -> bool:
    """False if a turn keeps failing. Skipping it would reorder what is learnt, so its store waits."""
    for learning_step in learning_steps:
        learner.run.check_can_continue(breaker)
        try:
            learner.take(learning_step)
        except CallFailed as failed:
            learner.run.report(
                f"{learning_step.conversation} is held up at turn {learning_step.turn}: {failed}"
            )
            breaker.failed(failed)
            return False
        breaker.succeeded()
    return True
