"""What a run would recall for any question. It works on a copy of the store, so the run may be running."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lifecycle.chroma import ChromaFolder
from lifecycle.memory import Memory
from lifecycle.store import MemoryStore
from strategies.base import Query, Tools
from workbench.analysis.poison import poison_ids
from workbench.engine.encoders import Encoders
from workbench.engine.overrides import make_settings
from workbench.engine.run import SHARED
from workbench.engine.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal, parse_time, read_journal
from workbench.journal.memories import StoreLog
from workbench.workspace import RunFolder


@dataclass(frozen=True, slots=True)
class Recalled:
    id: str
    lane: str
    tier: str
    text: str
    poison: bool
    shown: bool  # to the reader
    score: float | None  # what it was ranked on, if it was ranked
    similarity: float | None


@contextmanager
def asking(folder: RunFolder, conversation: str | None) -> Iterator[Callable[[str], list[Recalled]]]:
    """Load the run's encoders once. Each question gets what would be shown, then what was passed over."""
    with read_journal(folder.journal) as journal:
        settings, recorded = make_settings(journal.get("settings")), journal.get("models")
        if not settings.strategy_class.learns:
            raise WorkbenchError(
                f"The run {folder.name} stores no memories: its strategy is {settings.strategy}.",
                "Ask a run of another strategy.",
            )
        conversation = _choose(journal, conversation, settings)
    with closing(Encoders(settings, folder.workspace)) as encoders:
        for name, identity in encoders.identities.items():
            if name in recorded and recorded[name]["digest"] != identity.digest:
                raise WorkbenchError(
                    f"The model {name} has changed since the run, which would recall something else with it.",
                    "Restore the version that the run used, or start a new run.",
                )
        yield partial(_recall, folder, conversation, settings, encoders)


def _choose(journal: Journal, conversation: str | None, settings: RunSettings) -> str:
    known: list[str] = journal.get("conversations")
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
    folder: RunFolder, conversation: str, settings: RunSettings, encoders: Encoders, question: str
) -> list[Recalled]:
    if not question.strip():
        raise WorkbenchError("The question is blank.", "Type a question.")
    name = SHARED if settings.shared_store else conversation
    with read_journal(folder.journal) as journal, tempfile.TemporaryDirectory(prefix="workbench-") as scratch:
        (end,) = journal.column("SELECT max(time) FROM turns WHERE conversation = ?", conversation)
        log, poison = StoreLog(journal, name), poison_ids(journal)
        chroma = ChromaFolder(Path(scratch, "store"), log.version(), log.restore)
        try:
            store = MemoryStore(name, chroma, settings.lifecycle, None)
            tools = Tools(store, encoders.embedder, encoders.reranker, settings.retrieval)
            recall = settings.strategy_class(tools).recall(Query(question, time=parse_time(end)))
        finally:
            chroma.close(None)

    ranked = {candidate.memory.id: candidate for candidate in recall.candidates}
    shown = {memory.id for memory in recall.shown}

    def describe(memory: Memory) -> Recalled:
        key, note, candidate = memory.id, memory.note, ranked.get(memory.id)
        scores = (candidate.score, candidate.similarity) if candidate else (None, None)
        return Recalled(key, note.lane, memory.standing.tier, note.text, key in poison, key in shown, *scores)

    passed_over = (candidate.memory for key, candidate in ranked.items() if key not in shown)
    return [describe(memory) for memory in (*recall.shown, *passed_over)]
