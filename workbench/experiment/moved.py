"""The files of an experiment that is resumed, whose workspace may have been renamed or copied."""

from dataclasses import dataclass, field
from typing import Any

from workbench.errors import WorkbenchError
from workbench.experiment.design import Axes
from workbench.experiment.record import ExperimentFolder, ExperimentRecord
from workbench.journal.journal import read_journal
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
from workbench.workspace import RunFolder


@dataclass
class Places:
    folder: ExperimentFolder
    record: ExperimentRecord
    _files: dict[tuple[str, str], StoredFile] = field(default_factory=dict)
    _used: dict[str, str] = field(default_factory=dict)  # the version of each plugin that has a run

    def __post_init__(self) -> None:
        for run in (RunFolder(self.folder.workspace.runs / name) for name in self.record.current):
            if run.journal.is_file():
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
