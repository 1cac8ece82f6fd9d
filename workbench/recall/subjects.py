"""What gets scored: a run that exists, or one made for the purpose and thrown away."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.analysis.progress import read_progress
from workbench.datasets.load import load_dataset
from workbench.engine.create import create_runs
from workbench.engine.execute import execute
from workbench.engine.material import choose_questions
from workbench.engine.models import ChatModels
from workbench.engine.moved import find_dataset, find_exam, find_plugin
from workbench.engine.overrides import OPERATIONAL, amended, recorded_settings
from workbench.engine.paper import Paper
from workbench.engine.recallable import changed_since, require_recallable, shapes_only_recall
from workbench.engine.settings import RunSettings
from workbench.engine.versions import stored_templates
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal, read_journal
from workbench.journal.material import load_questions
from workbench.journal.status import Status
from workbench.journal.steps import Phase
from workbench.plugins.names import slug
from workbench.recall.trial import Trial, scorable
from workbench.workspace import RunFolder, Workspace

_OF_THE_TRIAL = (*OPERATIONAL, "conversations", "max_questions", "sampling", "exam.categories")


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
            plan_trial(folder, journal, {})  # so that an exam without evidence is refused before any learning
        yield folder


def learn(folder: RunFolder, chats: ChatModels) -> None:
    if execute(folder, chats) is not Status.COMPLETE:
        with read_journal(folder.journal) as journal:
            raise WorkbenchError(
                f"{folder.name} didn't finish learning. {journal.get('reason')}",
                "Use `workbench run --learn-only`, which can be resumed, and then `workbench recall --run`.",
            )


def require_learnt(folder: RunFolder, journal: Journal, dataset: str | None) -> None:
    """Refuse a run that has learning left to do, or that learnt something other than `dataset`."""
    order, learnt = journal.get("settings")["date_order"], journal.get("dataset")["sha256"]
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


def plan_trial(folder: RunFolder, journal: Journal, changes: Mapping[str, Any]) -> Trial:
    """The run's settings and questions, with `changes` to how it recalls or to which are asked."""
    found = {} if "strategy" in changes else {"strategy": find_plugin(folder, journal, may_be_edited=True)}
    settings = amended(journal.get("settings") | found, changes)
    templates = stored_templates(journal, changes)
    changed = changed_since(journal, settings, templates)
    if fixed := [key for key in changed if key not in _OF_THE_TRIAL and not shapes_only_recall(key)]:
        raise WorkbenchError(
            f"The setting {fixed[0]} can't be changed for the memories that {folder.name} has stored.",
            "Change only how they are recalled, or score the dataset instead of a run.",
        )
    if (
        settings.strategy_class.learns
        and not journal.get("plan")[Phase.LEARN]
        and not journal.get("reexam_of")
    ):
        raise WorkbenchError(
            f"The run {folder.name} stored no memories for {settings.strategy} to recall.",
            "Name another run.",
        )
    require_recallable(folder.name, journal, settings)
    paper = _paper(folder, journal, settings, settings.conversations if "conversations" in changed else ())
    if paper.unfed and not any(map(scorable, paper.asked)):
        raise WorkbenchError(
            "No answerable question has its evidence in the turns that are learnt.", "Raise --max-turns."
        )
    if not any(map(scorable, paper.asked)):
        raise WorkbenchError(
            "No answerable question names its evidence, so recall can't be measured.",
            "Give questions their evidence turns: docs/datasets.md says how, and "
            "docs/benchmarks.md for a benchmark.",
        )
    return Trial(settings, templates, paper.asked, unfed=paper.unfed + journal.get("unfed"))


def _paper(folder: RunFolder, journal: Journal, settings: RunSettings, only: Sequence[str]) -> Paper:
    learnt = journal.get("conversations")
    if unknown := [name for name in only if name not in learnt]:
        raise WorkbenchError(
            f"The run {folder.name} has no conversation {unknown[0]!r}.",
            f"Choose from {', '.join(learnt[:20])}.",
        )
    exam = load_questions(journal)
    if exam:
        settings = settings.model_copy(update={"exam": settings.exam.model_copy(update={"source": None})})
    else:  # the run only learnt
        dataset = load_dataset(
            find_dataset(journal, folder.workspace), folder.workspace.data, settings.date_order
        )
        if dataset.sha256 != journal.get("dataset")["sha256"]:
            raise WorkbenchError(
                f"{settings.dataset} has changed since {folder.name} learnt it.",
                "Restore it, or learn it again.",
            )
        exam = list(dataset.questions)
        found = find_exam(folder, journal) | {"dataset": dataset.source}
        settings = recorded_settings(settings.model_dump(mode="json") | found)
    return choose_questions(journal, only or learnt, exam, settings, folder.workspace)
