"""Putting an exam's questions to a run's memories, without a reader. Only the run's journal is read."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from lifecycle.chroma import Record
from lifecycle.memory import Memory
from lifecycle.store import MemoryStore, ReadOnlyStore
from strategies.base import Strategy, Tools
from workbench.datasets.dataset import ADVERSARIAL, Question
from workbench.engine.encoders import Encoders
from workbench.engine.examine import query_for
from workbench.engine.run import SHARED
from workbench.engine.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.exam.oracle import ORACLE, evidence_for
from workbench.journal.journal import Journal
from workbench.journal.material import load_conversation
from workbench.journal.memories import StoreLog
from workbench.recall.metrics import places, within
from workbench.workspace import Workspace

Progress = Callable[[int, int], None]  # questions done, and in all
_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class Depth:
    """How far down a ranking is scored."""

    ks: Sequence[int]
    tokens: int

    def reached_by(self, memories: Sequence[Memory]) -> bool:
        return len(places(memories)) >= max(self.ks) and len(within(memories, self.tokens)) < len(memories)


@dataclass
class Trial:
    settings: RunSettings
    questions: Sequence[Question]  # all of them, scorable or not
    run: str | None = None
    rankings: dict[str, list[Memory]] = field(default_factory=dict)  # by question id
    has_provenance: bool = True
    seconds: float = 0.0
    inputs_cut: int = 0
    inputs_reused: int = 0

    @property
    def label(self) -> str:
        return f"{self.run} ({self.settings.strategy})" if self.run else self.settings.strategy


def left_out(question: Question) -> str | None:
    """Why a question isn't scored. An adversarial one has a false premise, even if its gold is "No"."""
    if not question.answerable or question.category == ADVERSARIAL:
        return "unanswerable"
    return None if question.evidence else "no_evidence"


def scorable(question: Question) -> bool:
    return left_out(question) is None


def ask(trial: Trial, journal: Journal, workspace: Workspace, depth: Depth, progress: Progress) -> Trial:
    settings, questions = trial.settings, list(filter(scorable, trial.questions))
    stores: defaultdict[str, list[Question]] = defaultdict(list)
    for question in questions:
        stores[SHARED if settings.shared_store else question.conversation].append(question)
    if settings.strategy == ORACLE:
        talks = {name: load_conversation(journal, name) for name in {q.conversation for q in questions}}
        trial.rankings = {q.id: list(evidence_for(q, talks[q.conversation]).shown) for q in questions}
        return trial
    if settings.strategy_class.learns and not journal.rows(
        "SELECT 1 FROM memories WHERE sources != '[]' LIMIT 1"
    ):
        trial.has_provenance = False
        return trial

    with closing(Encoders(settings, workspace)) as encoders:
        _confirm_embedder(journal, settings, encoders)
        for name, own in stores.items():
            store = MemoryStore(name, _JournalShelf(StoreLog(journal, name)), settings.lifecycle, None)
            strategy = settings.strategy_class(
                Tools(store, encoders.embedder, encoders.reranker, settings.retrieval)
            )
            for start in range(0, len(own), _AT_ONCE):
                _ask_some(trial, strategy, own[start : start + _AT_ONCE], depth)
                progress(len(trial.rankings), len(questions))
        trial.inputs_cut, trial.inputs_reused = encoders.inputs_cut, encoders.inputs_reused
    return trial


def _ask_some(trial: Trial, strategy: Strategy, questions: Sequence[Question], depth: Depth) -> None:
    """Rank as an exam would. Where that is too shallow, add what a larger budget brings to the end.

    So the first places, and the time, are the exam's own, whichever other depths are asked for.
    """
    queries = {q.id: query_for(q) for q in questions}
    started = time.perf_counter()
    recalls = strategy.recall_all(list(queries.values()))
    trial.seconds += time.perf_counter() - started
    rankings = trial.rankings
    rankings.update(zip(queries, (list(recall.best_first) for recall in recalls), strict=True))

    usual, budget = strategy.retrieval, strategy.retrieval.budget
    while budget < len(strategy.store) and (
        short := [id for id in queries if not depth.reached_by(rankings[id])]
    ):
        budget = 2 * max(budget, *(len(rankings[id]) for id in short))
        strategy.retrieval = usual.model_copy(update={"budget": budget})
        for id, recall in zip(short, strategy.recall_all([queries[id] for id in short]), strict=True):
            ranked = {memory.id for memory in rankings[id]}
            rankings[id] += [memory for memory in recall.best_first if memory.id not in ranked]
    strategy.retrieval = usual


def _confirm_embedder(journal: Journal, settings: RunSettings, encoders: Encoders) -> None:
    used = encoders.identities.get(settings.embedder)
    if used and journal.get("models").get(settings.embedder, {}).get("digest") != used.digest:
        raise WorkbenchError(
            f"{settings.strategy} needs memories embedded by today's {settings.embedder}; these are not.",
            "Score a run that was made with this embedder, or name the dataset instead of a run.",
        )


@dataclass(frozen=True, slots=True)
class _JournalShelf:
    """The run's own Chroma folder may be in use, and opening it would write to it."""

    log: StoreLog

    def read(self) -> list[Record]:
        return self.log.restore()

    def add(self, records: Sequence[Record]) -> None:
        raise ReadOnlyStore("A journal's memories can't be added to.")

    def update(self, memories: Sequence[Memory]) -> None:
        raise ReadOnlyStore("A journal's memories can't be changed.")
