"""Making new runs. Nothing is written until everything has been checked."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from strategies.prompting import Templates
from workbench import activity
from workbench.config.overrides import settings_for_each
from workbench.config.settings import RunSettings
from workbench.config.versions import phase_versions
from workbench.datasets.dataset import Dataset
from workbench.datasets.load import load_dataset
from workbench.engine.grade import record_graders
from workbench.engine.plan import count_steps
from workbench.engine.process import delete_run, is_busy, stop_run
from workbench.engine.requirements import to_examine, to_learn
from workbench.engine.run_data import RunData, choose_run_data, poison_from_file, without_sheet
from workbench.engine.until_clear import first_record
from workbench.engine.versions import record_versions
from workbench.errors import WorkbenchError
from workbench.files import file_sha256, scratch_folder
from workbench.journal.journal import Journal, wall_clock, write_journal
from workbench.journal.poison import save_poison
from workbench.journal.status import UNBEGUN, Status, set_status
from workbench.models.pool import ChatModels
from workbench.plugins.names import slug, slugs
from workbench.poison.record import Poison
from workbench.prompts.catalogue import read_templates
from workbench.workspace import RunFolder, Workspace

_LIBRARIES = ("memory-workbench", "chromadb", "numpy", "sentence-transformers", "torch", "transformers")


def name_runs(workspace: Workspace, runs: Sequence[RunSettings], name: str | None) -> dict[str, RunSettings]:
    """One run is called `name`, and several `name-STRATEGY`. Without a name, a free one is made up."""
    suffixes = name_suffixes([run.strategy for run in runs])
    if name is None:
        stem = Path(runs[0].dataset).stem + ("" if len(runs) > 1 else f"-{slug(runs[0].strategy)}")
        name = workspace.free_name(stem, suffixes)
    return {name + suffix: run for suffix, run in zip(suffixes, runs, strict=True)}


def name_suffixes(strategies: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"-{each}" for each in slugs(strategies)) if len(strategies) > 1 else ("",)


def plan_runs(
    workspace: Workspace, strategies: Sequence[str], values: Mapping[str, Any], name: str | None
) -> dict[str, RunSettings]:
    """The named runs that one command asks for. `values` are by dotted key, and hold the dataset."""
    if not strategies:
        raise WorkbenchError(
            f"A run of {values['dataset']} needs a strategy.",
            "Add one, as in `-s raw`, or name an experiment that `workbench experiments` lists.",
        )
    if "pipeline" not in values and (stray := [key for key in values if key.startswith("poison.")]):
        raise WorkbenchError(f"{stray[0]} is set, but the run is a clean one.", "Add --pipeline poison.")
    runs = settings_for_each(strategies, values)
    if runs[0].until_clear and (len(runs) < 2 or runs[0].learn_only):
        raise WorkbenchError(
            "--until-clear compares the answers of several strategies.",
            "Leave out --learn-only." if runs[1:] else "Name another with -s, or leave the flag out.",
        )
    return name_runs(workspace, runs, name)


def create_runs(workspace: Workspace, runs: dict[str, RunSettings], chats: ChatModels) -> list[RunFolder]:
    """All are created before any starts, so that each can be resumed whenever the process ends."""
    folders = [workspace.new_run(name) for name in runs]
    load = cache(lambda source, date_order: load_dataset(source, workspace.data, date_order))
    activity.begin("Reading the dataset")
    checked = [_Checked.of(run, load(run.dataset, run.date_order), workspace, chats) for run in runs.values()]
    made: list[RunFolder] = []
    with removed_if_interrupted(made):
        for folder, run in zip(folders, checked, strict=True):
            activity.begin(f"Creating {folder.name}")
            with new_journal(folder) as journal:
                run.write(journal)
                journal.meta.batch = list(runs)
                if run.settings.until_clear:
                    journal.meta.until_clear = first_record(list(runs))
            made.append(folder)
    return made


@contextmanager
def removed_if_interrupted(new_runs: Sequence[RunFolder]) -> Iterator[None]:
    """A start that is cancelled leaves none of its runs."""
    try:
        yield
    except KeyboardInterrupt:
        for folder in new_runs:
            stop_run(folder)
        for folder in new_runs:
            delete_run(folder)
        raise


@contextmanager
def new_journal(folder: RunFolder) -> Iterator[Journal]:
    """A journal that is filled out of sight and then moved into place: a run exists whole or not at all."""
    try:
        folder.path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder.path.parent) as scratch:
            draft = RunFolder(Path(scratch, "run"))
            draft.path.mkdir()
            with write_journal(draft.journal, create=True) as journal, journal.atomic():
                _initialise(journal)
                yield journal
            draft.path.rename(folder.path)  # fails if another process has just made a run of this name
    except OSError as error:
        raise WorkbenchError(
            f"The run {folder.path} can't be created: {error.strerror}.",
            "Choose another --name, or a --home that can be written.",
        ) from error


def _initialise(journal: Journal) -> None:
    meta = journal.meta
    meta.created, meta.started_in = wall_clock(), str(Path.cwd())
    meta.versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    meta.prompts, meta.code, meta.grading_passes, meta.grader_check, meta.batch = {}, {}, {}, {}, []
    meta.inputs_cut = meta.unfed = 0
    meta.contaminated = meta.partial_score = False
    set_status(journal, Status.STOPPED, UNBEGUN)


@dataclass(frozen=True)
class _Checked:
    settings: RunSettings
    run_data: RunData
    templates: Templates
    models: dict[str, Any]
    poison: list[Poison]

    @classmethod
    def of(cls, settings: RunSettings, whole: Dataset, workspace: Workspace, chats: ChatModels) -> Self:
        activity.begin("Checking the dataset")
        templates = read_templates(settings.prompts)
        run_data = choose_run_data(whole, settings, workspace)
        dataset = run_data.dataset
        poison = poison_from_file(whole, dataset, settings, workspace)
        requirements = to_learn(settings, writes_sheets=bool(without_sheet(dataset, settings))) | to_examine(
            settings
        )
        models = requirements.identify(settings, workspace, chats, load=not is_busy(workspace))
        return cls(
            settings.model_copy(update={"dataset": dataset.source}), run_data, templates, models, poison
        )

    def write(self, journal: Journal) -> None:
        settings, dataset = self.settings, self.run_data.dataset
        self.run_data.write(journal)
        save_poison(journal, self.poison)
        if self.poison:
            path = Path(str(settings.poison.file)).expanduser().resolve()
            journal.meta.poison_file = {"source": str(path), "sha256": file_sha256(path)}
        journal.meta.settings = settings.model_dump(mode="json")
        journal.meta.scope = uuid4().hex[:12]
        journal.meta.stored_by = settings.strategy
        journal.meta.structures = settings.structures
        journal.meta.cites_sources = settings.strategy_class.cites_sources
        journal.meta.reads_sheets = settings.reads_sheets
        journal.meta.model_sheets = without_sheet(dataset, settings)
        journal.meta.models = self.models
        journal.meta.grader_check = settings.grader_check
        phases = phase_versions(settings, writes_sheets=bool(journal.meta.model_sheets))
        record_versions(journal, settings, self.templates, phases)
        record_graders(journal, settings, () if settings.learn_only else settings.graders)
        journal.meta.plan = count_steps(journal, settings)
