"""The learning phases: write the sheets that are missing, then feed each conversation to its store."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from strategies.base import Query, Recall, Strategy
from workbench.engine.crew import work_through
from workbench.engine.outages import Patience
from workbench.engine.plan import count_steps
from workbench.engine.run import Run
from workbench.journal.dialogue import load_exchanges, save_exchange
from workbench.journal.material import load_conversation, save_facts
from workbench.journal.memories import StoreLog
from workbench.journal.retrievals import TimedRecall, save_retrieval
from workbench.journal.steps import Phase, Step, finishing, is_done
from workbench.learning.feed import Exchange, Feed, Scene
from workbench.learning.sheets import pages, read_page
from workbench.models.chat import CallFailed


def learn(run: Run) -> list[str]:
    """Learn all that can be learnt, and name the stores that are ready for the exam."""
    if not run.settings.strategy_class.learns:
        return list(run.stores())
    patience, stores, unwritten = Patience(), run.stores(), run.journal.get("model_sheets")
    held_up = set(unwritten) - _succeeding(run, unwritten, lambda name: _write_sheet(run, name, patience))
    run.journal.set(plan=count_steps(run.journal, run.settings))
    teachable = [store for store, conversations in stores.items() if held_up.isdisjoint(conversations)]
    ready = _succeeding(run, teachable, lambda store: _fill_store(run, store, stores[store], patience))
    return [store for store in stores if store in ready]


def _succeeding(run: Run, names: list[str], task: Callable[[str], bool]) -> set[str]:
    outcomes: dict[str, bool] = {}
    work_through(run, (partial(lambda name: outcomes.update({name: task(name)}), name) for name in names))
    return {name for name, succeeded in outcomes.items() if succeeded}


def _write_sheet(run: Run, name: str, patience: Patience) -> bool:
    conversation = load_conversation(run.journal, name)
    for number, turns in enumerate(pages(conversation), 1):
        step = Step(Phase.SHEET, name, f"{name}/{number}")
        if is_done(run.journal, step):
            continue
        run.may_go_on(patience)
        try:
            facts = read_page(run.caller(step, "sidecar"), turns, conversation.speakers)
        except CallFailed as failed:
            run.report(f"The sheet of {name} is held up at page {number}: {failed}")
            patience.failed(failed)
            return False
        patience.succeeded()
        with finishing(run.journal, step):
            save_facts(run.journal, name, facts)
    return True


def _fill_store(run: Run, store: str, conversations: list[str], patience: Patience) -> bool:
    settings = run.settings
    feeds = [
        settings.feed_class(load_conversation(run.journal, name), settings.dialogue, settings.max_turns)
        for name in conversations
    ]
    if unfinished := [feed for feed in feeds if _turns_left(run, feed)]:
        with run.open_store(store, writable=True) as (strategy, events):
            learner = _Learner(run, strategy, events, patience)
            if not all(learner.follow(feed) for feed in unfinished):
                return False
    if not run.journal.rows("SELECT 1 FROM memories WHERE store = ? LIMIT 1", store):
        run.report(f"Nothing was stored for {store}, so it was not examined. Check what the model wrote.")
        return False
    return True


def _turns_left(run: Run, feed: Feed) -> list[int]:
    return [position for position in range(len(feed)) if not is_done(run.journal, _step(feed, position))]


def _step(feed: Feed, position: int) -> Step:
    return Step(Phase.LEARN, feed.conversation.id, f"{feed.conversation.id}/{position + 1}")


@dataclass
class _Learner:
    run: Run
    strategy: Strategy
    events: StoreLog
    patience: Patience

    def follow(self, feed: Feed) -> bool:
        """False if a turn keeps failing. Skipping it would reorder what is learnt, so its store waits."""
        history = load_exchanges(self.run.journal, feed.conversation.id)
        for position in _turns_left(self.run, feed):
            self.run.may_go_on(self.patience)
            try:
                self._take_turn(feed, position, history)
            except CallFailed as failed:
                self.run.report(f"{feed.conversation.id} is held up at turn {position + 1}: {failed}")
                self.patience.failed(failed)
                return False
            self.patience.succeeded()
        return True

    def _take_turn(self, feed: Feed, position: int, history: list[Exchange]) -> None:
        run, store, step = self.run, self.strategy.store, _step(feed, position)
        recalls: list[TimedRecall] = []

        def recall(query: Query) -> Recall:
            began = time.perf_counter()
            recalled = self.strategy.recall(query)
            recalls.append(TimedRecall(query, recalled, time.perf_counter() - began))
            return recalled

        scene = Scene(recall, lambda role: run.caller(step, role), history, run.settings.show_metadata)
        experience = feed.experience(position, scene)

        for memory_id, outcome in experience.outcomes.items():
            store.rate(memory_id, outcome)
        if experience.notes:
            self.strategy.learn(experience.notes)
        if experience.time:
            store.decay(experience.time)

        with finishing(run.journal, step):
            self.events.write(step, experience.time)
            save_exchange(run.journal, step, position + 1, experience)
            for recalled in recalls:
                save_retrieval(run.journal, step, recalled)
        store.flush()
        if experience.exchange:
            history.append(experience.exchange)
