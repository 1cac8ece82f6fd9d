"""Putting an exam's questions to a run's memories, without a reader. Only the run's journal is read."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from lifecycle.memory import Memory
from strategies.prompting import Templates
from workbench.datasets.dataset import ADVERSARIAL, Question
from workbench.engine.examine import in_asking_order, query_for, step_for
from workbench.engine.replica import Replica, replica
from workbench.engine.run import SHARED
from workbench.engine.seat import Seat
from workbench.engine.settings import RunSettings
from workbench.exam.oracle import ORACLE, evidence_for
from workbench.journal.journal import Journal
from workbench.journal.material import load_conversation
from workbench.plugins import names
from workbench.recall.longmemeval import Sessions, read_sessions
from workbench.recall.metrics import places, within
from workbench.workspace import Workspace

Progress = Callable[[int, int], None]  # questions done, and in all
_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class Depth:
    """How far down a ranking is scored."""

    ks: Sequence[int]
    tokens: int

    def reached_by(self, memories: Sequence[Memory], sessions: Sessions) -> bool:
        ranked = sessions.of(
            sessions.users_own(places(memories))
        )  # the shortest of the rankings that are scored
        return len(ranked) >= max(self.ks) and len(within(memories, self.tokens)) < len(memories)


@dataclass
class Trial:
    settings: RunSettings
    templates: Templates
    questions: Sequence[Question]  # all of them, scorable or not
    run: str | None = None
    unfed: int = 0  # further questions, whose evidence `max_turns` kept back
    rankings: dict[str, list[Memory]] = field(default_factory=dict)  # by question id
    sessions: Sessions = field(default_factory=Sessions)  # where they are scored too
    has_provenance: bool = True
    seconds: float = 0.0
    inputs_cut: int = 0
    inputs_reused: int = 0

    @property
    def label(self) -> str:
        strategy = names.label(self.settings.strategy)
        return f"{self.run} ({strategy})" if self.run else strategy


def left_out(question: Question) -> str | None:
    """Why a question isn't scored. An adversarial one has a false premise, even if its gold is "No"."""
    if not question.answerable or question.category == ADVERSARIAL:
        return "unanswerable"
    return None if question.evidence else "no_evidence"


def scorable(question: Question) -> bool:
    return left_out(question) is None


def ask(trial: Trial, journal: Journal, workspace: Workspace, depth: Depth, progress: Progress) -> Trial:
    settings, questions = trial.settings, list(filter(scorable, trial.questions))
    trial.sessions = read_sessions(journal, questions)
    stores: defaultdict[str, list[Question]] = defaultdict(list)
    for question in in_asking_order(questions, settings):
        stores[SHARED if settings.shared_store else question.conversation].append(question)
    if settings.strategy == ORACLE:
        talk = lru_cache(maxsize=1)(partial(load_conversation, journal))
        for question in sorted(questions, key=lambda question: question.conversation):
            trial.rankings[question.id] = list(evidence_for(question, talk(question.conversation)).shown)
        return trial
    if settings.strategy_class.learns and not _is_traceable(settings, journal):
        trial.has_provenance = False
        return trial

    with replica(settings, trial.templates, workspace, journal.get("models")) as copy:
        for name, own in stores.items():
            seat = copy.seat(journal, name)
            for start in range(0, len(own), _AT_ONCE):
                _ask_some(trial, copy, seat, own[start : start + _AT_ONCE], depth)
                progress(len(trial.rankings), len(questions))
        trial.inputs_cut, trial.inputs_reused = copy.encoders.inputs_cut, copy.encoders.inputs_reused
    return trial


def _is_traceable(settings: RunSettings, journal: Journal) -> bool:
    """Both the strategy that stored the memories and the one that recalls them must vouch for the sources."""
    vouched = settings.strategy_class.cites_sources and journal.get("cites_sources")
    return bool(vouched and journal.rows("SELECT 1 FROM memories WHERE sources != '[]' LIMIT 1"))


def _ask_some(trial: Trial, copy: Replica, seat: Seat, questions: Sequence[Question], depth: Depth) -> None:
    """Rank as an exam would. Where that is too shallow, add what a larger budget brings to the end.

    So the first places, and the time, are the exam's own, whichever other depths are asked for.
    """
    queries = {q.id: query_for(q) for q in questions}
    started = time.perf_counter()
    recalls = copy.recall(seat, {step_for(q).key: queries[q.id] for q in questions})
    trial.seconds += time.perf_counter() - started
    rankings = trial.rankings
    rankings.update(zip(queries, (list(recall.best_first) for recall in recalls), strict=True))

    if seat.selects:  # a model that is asked for more may rank another way
        return
    strategy = seat.strategy
    usual, budget = strategy.retrieval, strategy.retrieval.budget
    while budget < len(strategy.store) and (
        short := [id for id in queries if not depth.reached_by(rankings[id], trial.sessions)]
    ):
        budget = 2 * max(budget, *(len(rankings[id]) for id in short))
        strategy.retrieval = usual.model_copy(update={"budget": budget})
        for id, recall in zip(short, seat.recalls([queries[id] for id in short]), strict=True):
            ranked = {memory.id for memory in rankings[id]}
            rankings[id] += [memory for memory in recall.best_first if memory.id not in ranked]
    strategy.retrieval = usual
