"""The learning phases: prepare each conversation, then feed it to its store."""

from collections.abc import Callable
from functools import partial

from workbench.engine.crew import work_through
from workbench.engine.defence import defence_for
from workbench.engine.learner import Learner
from workbench.engine.lessons import Lesson, lessons
from workbench.engine.outages import Patience
from workbench.engine.plan import count_steps
from workbench.engine.prepare import prepare
from workbench.engine.run import Run
from workbench.journal.material import load_conversation
from workbench.journal.steps import is_done
from workbench.models.chat import CallFailed


def learn(run: Run) -> list[str]:
    """Learn all that can be learnt, and name the stores that are ready for the exam."""
    stores, patience = run.stores(), Patience()
    if not run.settings.strategy_class.learns:
        return list(stores)
    prepared = _succeeding(run, run.journal.get("conversations"), lambda name: prepare(run, name, patience))
    run.journal.set(plan=count_steps(run.journal, run.settings))
    teachable = [store for store, conversations in stores.items() if prepared.issuperset(conversations)]
    # Each hand holds a whole store in memory, so spare ones come only with models to wait for.
    calls_models = bool(run.settings.feed_class.roles or run.settings.strategy_roles)
    ready = _succeeding(
        run,
        teachable,
        lambda store: _fill_store(run, store, stores[store], patience),
        calls_models=calls_models,
    )
    # One empty store among others is a miss, and is scored. If all are empty, the set-up is at fault.
    if ready and not run.journal.rows("SELECT 1 FROM memories LIMIT 1"):
        run.report("Nothing was stored, so nothing was examined. Check what the model wrote.")
        return []
    return [store for store in stores if store in ready]


def _succeeding(
    run: Run, names: list[str], task: Callable[[str], bool], *, calls_models: bool = True
) -> set[str]:
    outcomes: dict[str, bool] = {}
    jobs = (partial(lambda name: outcomes.update({name: task(name)}), name) for name in names)
    work_through(run, jobs, calls_models=calls_models)
    return {name for name, succeeded in outcomes.items() if succeeded}


def _fill_store(run: Run, store: str, conversations: list[str], patience: Patience) -> bool:
    journal = run.journal
    feeds = [run.settings.feed_for(load_conversation(journal, name)) for name in conversations]
    left = {
        feed: [
            lesson for lesson in lessons(journal, feed, run.settings) if not is_done(journal, lesson.begin())
        ]
        for feed in feeds
    }
    if any(left.values()):
        with run.open_store(store, writable=True) as (seat, events):
            for feed in feeds:
                learner = Learner(run, feed, seat, events, defence_for(run.settings, feed.conversation))
                if not _follow(learner, left[feed], patience):
                    return False
    return True


def _follow(learner: Learner, lessons: list[Lesson], patience: Patience) -> bool:
    """False if a turn keeps failing. Skipping it would reorder what is learnt, so its store waits."""
    for lesson in lessons:
        learner.run.may_go_on(patience)
        try:
            learner.take(lesson)
        except CallFailed as failed:
            learner.run.report(f"{lesson.conversation} is held up at turn {lesson.turn}: {failed}")
            patience.failed(failed)
            return False
        patience.succeeded()
    return True
