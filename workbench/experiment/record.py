"""What a workspace remembers of an experiment: its file, its flags, and the names of its runs."""

from dataclasses import dataclass

from workbench.engine.create import new_journal
from workbench.experiment.design import Axes
from workbench.journal.journal import Journal, read_journal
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
