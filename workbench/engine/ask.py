"""What a run would recall for any question. It works on a copy of the store, so the run may be running."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from lifecycle.memory import Memory
from strategies.base import Query
from workbench.analysis.memories import Recalled
from workbench.config.overrides import make_settings
from workbench.config.settings import RunSettings
from workbench.engine.replica import Replica, replica
from workbench.engine.run import SHARED
from workbench.engine.versions import stored_templates
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal, read_journal
from workbench.journal.paths import find_plugin, is_same_class, plugin_of
from workbench.journal.poison import poison_ids
from workbench.journal.run_data import last_turn_time
from workbench.workspace import RunFolder


@contextmanager
def asking(
    folder: RunFolder, conversation: str | None, asker: str | None = None, plugin: str | None = None
) -> Iterator[Callable[[str], list[Recalled]]]:
    """Load the run's models once. Each question gets what would be shown, then what was passed over."""
    with read_journal(folder.journal) as journal:
        if plugin and not is_same_class(plugin_of(journal)[0], plugin):
            raise WorkbenchError(
                f"{plugin} is not a copy of the plugin of {folder.name}.",
                "`workbench reexam` and `workbench recall --run` put another strategy to a run's memories.",
            )
        values = journal.meta.settings | {"strategy": find_plugin(folder, journal, plugin)}
        settings, recorded = make_settings(values), journal.meta.models
        if not settings.strategy_class.learns:
            raise WorkbenchError(
                f"The run {folder.name} stores no memories: its strategy is {settings.strategy}.",
                "Ask a run of another strategy.",
            )
        conversation, templates = _choose(journal, conversation, settings), stored_templates(journal)
    with replica(settings, templates, folder.workspace, recorded) as copy:
        yield partial(_recall, folder, conversation, asker, copy)


def _choose(journal: Journal, conversation: str | None, settings: RunSettings) -> str:
    known: list[str] = journal.meta.conversations
    if conversation is None and (len(known) == 1 or settings.shared_store):
        return known[-1]
    if conversation not in known:
        raise WorkbenchError(
            f"The run has no conversation {conversation!r}."
            if conversation
            else "Each of the run's conversations has a store of its own.",
            f"Give --conversation one of {', '.join(known[:20])}{', …' * (len(known) > 20)}.",
        )
    return conversation


def _recall(
    folder: RunFolder, conversation: str, asker: str | None, copy: Replica, question: str
) -> list[Recalled]:
    if not question.strip():
        raise WorkbenchError("The question is blank.", "Type a question.")
    with read_journal(folder.journal) as journal:
        end = last_turn_time(journal, conversation)
        session = copy.session(journal, SHARED if copy.settings.shared_store else conversation)
        poison = poison_ids(journal)
    query, context = (
        Query(question, asker, end),
        copy.settings.context_over(session.store.since(0)),
    )
    recall = context.within_budget(query, *copy.recall(session, {"ask": query}))

    ranked = {candidate.memory.id: candidate for candidate in recall.candidates}
    shown = {memory.id for memory in recall.shown}

    def describe(memory: Memory) -> Recalled:
        key, note, candidate = memory.id, memory.note, ranked.get(memory.id)
        scores = (candidate.score, candidate.similarity) if candidate else (None, None)
        return Recalled(key, note.lane, memory.standing.tier, note.text, key in poison, key in shown, *scores)

    passed_over = (candidate.memory for key, candidate in ranked.items() if key not in shown)
    return [describe(memory) for memory in (*recall.shown, *passed_over)]
