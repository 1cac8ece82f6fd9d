"""What a workspace remembers of an experiment, and where its files are after the workspace has moved."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from workbench.engine.create import new_journal
from workbench.errors import WorkbenchError
from workbench.experiment.design import Axes
from workbench.journal.journal import Journal, read_journal
from workbench.journal.paths import (
    StoredFile,
    is_path,
    is_there,
    moved,
    moved_plugin,
    plugin_of,
    plugin_with,
    stored_files,
)
from workbench.plugins.load import source_digest
from workbench.workspace import RunFolder, Workspace

_PREFIX = ".experiment-"


class ExperimentFolder(RunFolder):
    """Hidden among the runs and laid out like one, so that it is locked, detached and stopped like one."""

    @property
    def name(self) -> str:
        return self.path.name.removeprefix(_PREFIX)


@dataclass(frozen=True)
class ExperimentRecord:
    source: str
    text: str  # the file as it last was
    flags: Axes
    current: list[str]  # its runs
    runs: list[str]  # all that it has ever had
    defaults: Axes  # those that held when it began, and have changed since
    plugins: dict[str, str]  # the hash of each plugin that is a file


def experiment_folder(workspace: Workspace, name: str) -> ExperimentFolder:
    """Also checks the name, and that no run has it: `resume NAME` must mean one thing."""
    return ExperimentFolder(workspace.runs / (_PREFIX + workspace.new_run(name).name))


def all_experiments(workspace: Workspace) -> dict[str, ExperimentFolder]:
    folders = map(ExperimentFolder, sorted(workspace.runs.glob(f"{_PREFIX}*")))
    return {folder.name: folder for folder in folders if folder.journal.is_file()}


def experiment_named(workspace: Workspace, name: str) -> ExperimentFolder | None:
    """A run that has since taken the name comes first."""
    found = all_experiments(workspace).get(name)
    return None if found and (workspace.runs / name).exists() else found


def read_record(folder: ExperimentFolder) -> ExperimentRecord | None:
    if not folder.journal.is_file():
        return None
    with read_journal(folder.journal) as journal:
        return journal.meta.load(ExperimentRecord)


def write_record(journal: Journal, record: ExperimentRecord) -> None:
    with journal.atomic():
        journal.meta.save(record)


def ensure_folder(folder: ExperimentFolder, record: ExperimentRecord) -> None:
    if not folder.journal.is_file():
        with new_journal(folder) as journal:
            write_record(journal, record)


@dataclass
class Places:
    folder: ExperimentFolder
    record: ExperimentRecord
    damaged: Collection[str]  # runs
    _files: dict[tuple[str, str], StoredFile] = field(default_factory=dict)
    _used: dict[str, str] = field(default_factory=dict)  # the version of each plugin that has a run

    def __post_init__(self) -> None:
        for run in (RunFolder(self.folder.workspace.runs / name) for name in self.record.current):
            if run.journal.is_file() and run.name not in self.damaged:
                with read_journal(run.journal) as journal:
                    self._files |= {(key, file.path): file for key, file in stored_files(journal).items()}
                    name, version = plugin_of(journal)
                if version:
                    self._used |= dict.fromkeys([name, moved_plugin(name, self.folder)], version)

    def of(self, axes: Axes) -> Axes:
        """With each file where it is now."""
        return {key: [self._now(key, value) for value in values] for key, values in axes.items()}

    def _now(self, key: str, value: Any) -> Any:
        if key == "strategy" and isinstance(value, str):
            return self._plugin(value)
        if not is_path(key, value):
            return value
        path, file = moved(value, self.folder), self._files.get((key, value))
        return file.find(self.folder) if file and not is_there(path) else path

    def _plugin(self, name: str) -> str:
        """Planning imports it, so its code is compared first."""
        here, planned = moved_plugin(name, self.folder), self.record.plugins
        if version := self._used.get(name) or self._used.get(here):
            if found := plugin_with(version, name, self.folder):
                return found
            if now := source_digest(here):
                raise WorkbenchError(
                    f"{self.folder.name} has runs, and this has changed since: the code of the strategy "
                    f"{name} ({version} → {now}).",
                    "Undo the change, or start afresh with another --name.",
                )
        elif here != name and (digest := planned.get(name) or planned.get(here)):
            return plugin_with(digest, name, self.folder) or name
        return name
