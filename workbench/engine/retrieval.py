"""Scoring retrieval without a reader, on a stored run or on a temporary one."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from workbench.analysis.recall.longmemeval import read_sessions
from workbench.analysis.recall.rankings import Depth, Rankings, scorable
from workbench.config.effects import shapes_only_recall
from workbench.config.overrides import OPERATIONAL, amended, recorded_settings
from workbench.config.phases import Phase
from workbench.config.settings import RunSettings
from workbench.datasets.dataset import Question
from workbench.datasets.load import load_dataset
from workbench.engine.answer import in_asking_order, query_for, step_for
from workbench.engine.create import create_runs
from workbench.engine.questions import QuestionSet
from workbench.engine.replica import Replica, replica
from workbench.engine.reuse import changed_since, require_recallable
from workbench.engine.run import SHARED
from workbench.engine.run_data import choose_questions
from workbench.engine.runner import execute
from workbench.engine.versions import stored_templates
from workbench.errors import WorkbenchError
from workbench.exam.context import Context
from workbench.exam.oracle import ORACLE, evidence_for
from workbench.journal.journal import Journal, read_journal
from workbench.journal.live import live_dataset
from workbench.journal.memories import has_sourced_memories
from workbench.journal.paths import find_dataset, find_exam, find_plugin
from workbench.journal.poison import poison_ids
from workbench.journal.progress import read_progress
from workbench.journal.run_data import load_conversation, load_questions
from workbench.journal.status import Status, is_live
from workbench.memory.session import MemorySession
from workbench.models.pool import ChatModels
from workbench.plugins.names import slug
from workbench.workspace import RunFolder, Workspace

OF_THE_TRIAL = (
    *OPERATIONAL,
    *(
        "conversations",
        "max_questions",
        "sampling",
        "seed",
        "exam.categories",
        "exam.source",
        "exam.hard_questions",
    ),
)


@dataclass(frozen=True)
class _ScratchFolder(RunFolder):
    owner: Workspace

    @property
    def workspace(self) -> Workspace:
        return self.owner


@dataclass(frozen=True)
class _Scratch(Workspace):
    """A workspace with the same data, cache and queue, whose new runs lie elsewhere."""

    elsewhere: Path

    def new_run(self, name: str) -> RunFolder:
        return _ScratchFolder(self.elsewhere / name, Workspace(self.home))


@contextmanager
def scratch_run(settings: RunSettings, workspace: Workspace, chats: ChatModels) -> Iterator[RunFolder]:
    """A run that has yet to learn, and is gone when the block ends."""
    settings = settings.model_copy(update={"learn_only": True})
    with tempfile.TemporaryDirectory(prefix="workbench-recall-", ignore_cleanup_errors=True) as scratch:
        (folder,) = create_runs(
            _Scratch(workspace.home, Path(scratch)), {slug(settings.strategy): settings}, chats
        )
        with read_journal(folder.journal) as journal:
            plan_rankings(folder, journal, {})  # an exam without evidence is refused before any learning
        yield folder


def learn(folder: RunFolder, chats: ChatModels) -> None:
    if execute(folder, chats) is not Status.COMPLETE:
        with read_journal(folder.journal) as journal:
            raise WorkbenchError(
                f"{folder.name} didn't finish learning. {journal.meta.reason}",
                "Use `workbench run --learn-only`, which can be resumed, and then `workbench recall --run`.",
            )


def require_learnt(folder: RunFolder, journal: Journal, dataset: str | None) -> None:
    """Refuse a run that has learning left to do, or that learnt something other than `dataset`."""
    order, learnt = journal.meta.settings["date_order"], journal.meta.dataset["sha256"]
    if dataset and load_dataset(dataset, folder.workspace.data, order).sha256 != learnt:
        raise WorkbenchError(
            f"The run {folder.name} didn't learn {dataset}.", "Leave the dataset out: a run knows its own."
        )
    phases = read_progress(journal)
    if any(each.done < each.total for phase, each in phases.items() if phase in (Phase.SHEET, Phase.LEARN)):
        raise WorkbenchError(
            f"The run {folder.name} is still learning, so its memories would score too low.",
            f"Wait for it, or continue it with `workbench resume {folder.name}`.",
        )


def plan_rankings(folder: RunFolder, journal: Journal, changes: Mapping[str, Any]) -> Rankings:
    """The run's settings and questions, with `changes` to how it recalls or to which are asked."""
    found = {} if "strategy" in changes else {"strategy": find_plugin(folder, journal, may_be_edited=True)}
    settings = amended(journal.meta.settings | found, changes)
    templates = stored_templates(journal, changes)
    changed = changed_since(journal, settings, templates)
    if fixed := [key for key in changed if key not in OF_THE_TRIAL and not shapes_only_recall(key)]:
        raise WorkbenchError(
            f"The setting {fixed[0]} can't be changed for the memories that {folder.name} has stored.",
            "Change only how they are recalled, or score the dataset instead of a run.",
        )
    has_store = journal.meta.plan[Phase.LEARN] or journal.meta.reexam_of or is_live(journal)
    if settings.strategy_class.learns and not has_store:
        raise WorkbenchError(
            f"The run {folder.name} stored no memories for {settings.strategy} to recall.",
            "Name another run.",
        )
    require_recallable(folder.name, journal, settings)
    only = settings.conversations if "conversations" in changed else ()
    question_set = _question_set(folder, journal, settings, only, other_exam="exam.source" in changes)
    if question_set.unfed and not any(map(scorable, question_set.asked)):
        raise WorkbenchError(
            "No answerable question has its evidence in the turns that are learnt.", "Raise --max-turns."
        )
    if not any(map(scorable, question_set.asked)):
        raise WorkbenchError(
            "No answerable question names its evidence, so recall can't be measured.",
            "".join(f"{warning} " for warning in question_set.origin.get("warnings", ())[:3])
            + "Give questions their evidence turns: docs/datasets.md says how, and "
            "docs/benchmarks.md for a benchmark.",
        )
    return Rankings(
        settings, templates, question_set.asked, unfed=question_set.unfed, exam=question_set.origin
    )


def _question_set(
    folder: RunFolder, journal: Journal, settings: RunSettings, only: Sequence[str], *, other_exam: bool
) -> QuestionSet:
    learnt = journal.meta.conversations
    if unknown := [name for name in only if name not in learnt]:
        raise WorkbenchError(
            f"The run {folder.name} has no conversation {unknown[0]!r}.",
            f"Choose from {', '.join(learnt[:20])}.",
        )
    names, workspace = only or learnt, folder.workspace
    if not other_exam and (stored := load_questions(journal)):
        settings = settings.model_copy(update={"exam": settings.exam.model_copy(update={"source": None})})
        chosen = choose_questions(journal, names, stored, settings, workspace)
        return replace(chosen, origin=journal.meta.exam, unfed=chosen.unfed + journal.meta.unfed)
    dataset = live_dataset(journal) or load_dataset(
        find_dataset(journal, workspace), workspace.data, settings.date_order
    )
    if dataset.sha256 != journal.meta.dataset["sha256"]:
        raise WorkbenchError(
            f"{settings.dataset} has changed since {folder.name} learnt it.", "Restore it, or learn it again."
        )
    found = ({} if other_exam else find_exam(folder, journal)) | {"dataset": dataset.source}
    settings = recorded_settings(settings.model_dump(mode="json") | found)
    return choose_questions(journal, names, dataset.questions, settings, workspace, dataset)


Progress = Callable[[int, int], None]  # questions done, and in all
_AT_ONCE = 32


def ask(
    trial: Rankings, journal: Journal, workspace: Workspace, depth: Depth, progress: Progress
) -> Rankings:
    settings, questions = trial.settings, list(filter(scorable, trial.questions))
    trial.sessions = read_sessions(journal, questions)
    stores: defaultdict[str, list[Question]] = defaultdict(list)
    for question in in_asking_order(questions, settings):
        stores[SHARED if settings.shared_store else question.conversation].append(question)
    if settings.strategy == ORACLE:
        talk = lru_cache(maxsize=1)(partial(load_conversation, journal))
        for question in sorted(questions, key=lambda question: question.conversation):
            trial.rankings[question.id] = list(evidence_for(question, talk(question.conversation)).shown)
        trial.shown = trial.rankings
        return trial
    if settings.strategy_class.learns and not _is_traceable(settings, journal):
        trial.has_provenance = False
        return trial

    with replica(settings, trial.templates, workspace, journal.meta.models) as copy:
        for name, own in stores.items():
            session = copy.session(journal, name)
            context = settings.context_over(session.store.since(0))
            for start in range(0, len(own), _AT_ONCE):
                _ask_some(trial, copy, session, context, own[start : start + _AT_ONCE], depth)
                progress(len(trial.rankings), len(questions))
        trial.inputs_cut, trial.inputs_reused = copy.encoders.inputs_cut, copy.encoders.inputs_reused
    _discount_poison(trial, poison_ids(journal))
    return trial


def _discount_poison(trial: Rankings, poisoned: Collection[str]) -> None:
    """It borrows the sources of the fact that it corrupts. It takes a place, but is no evidence."""
    for memories in (*trial.rankings.values(), *trial.shown.values()):
        memories[:] = (
            replace(each, note=replace(each.note, sources=())) if each.id in poisoned else each
            for each in memories
        )


def _is_traceable(settings: RunSettings, journal: Journal) -> bool:
    """Both the strategy that stored the memories and the one that recalls them must vouch for the sources."""
    vouched = settings.strategy_class.cites_sources and journal.meta.cites_sources
    return vouched and has_sourced_memories(journal)


def _ask_some(
    trial: Rankings,
    copy: Replica,
    session: MemorySession,
    context: Context,
    questions: Sequence[Question],
    depth: Depth,
) -> None:
    """Rank as an exam would. Where that is too shallow, add what a larger budget brings to the end.

    So the first places, and the time, are the exam's own, whichever other depths are asked for.
    """
    queries = {q.id: query_for(q) for q in questions}
    started = time.perf_counter()
    recalls = copy.recall(session, {step_for(q).key: queries[q.id] for q in questions})
    trial.seconds += time.perf_counter() - started
    rankings = trial.rankings
    rankings.update(zip(queries, (list(recall.best_first) for recall in recalls), strict=True))
    for (id, query), recall in zip(queries.items(), recalls, strict=True):
        trial.shown[id] = list(context.within_budget(query, recall).shown)

    if session.selects:  # a model that is asked for more may rank another way
        return
    strategy = session.strategy
    usual, budget = strategy.retrieval, strategy.retrieval.budget
    while budget < len(strategy.store) and (
        short := [id for id in queries if not depth.reached_by(rankings[id], trial.sessions)]
    ):
        budget = 2 * max(budget, *(len(rankings[id]) for id in short))
        strategy.retrieval = usual.model_copy(update={"budget": budget})
        for id, recall in zip(short, session.recalls([queries[id] for id in short]), strict=True):
            ranked = {memory.id for memory in rankings[id]}
            rankings[id] += [memory for memory in recall.best_first if memory.id not in ranked]
    strategy.retrieval = usual
