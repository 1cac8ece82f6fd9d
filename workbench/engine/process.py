"""Starting and stopping runs from another process."""

from collections.abc import Sequence
from contextlib import suppress

from workbench.engine.background import interrupt, launch
from workbench.errors import WorkbenchError
from workbench.journal.journal import read_journal
from workbench.journal.status import Status, is_locked, read_status
from workbench.workspace import RunFolder


def detach(first: RunFolder, arguments: Sequence[str]) -> None:
    """Run `workbench ARGUMENTS` in the background, and return once it has taken up `first`."""

    def is_at_work(pid: int) -> bool:
        with read_journal(first.journal) as journal:
            return (journal.meta.pid, journal.meta.status) == (pid, Status.RUNNING)

    launch(arguments, first.workspace.home, first.output, is_at_work)


def stop_run(folder: RunFolder) -> bool:
    """Interrupt the run and wait until it has let go. False if it wasn't running."""

    def read_pid() -> int | None:
        with read_journal(folder.journal) as journal:
            return journal.meta.pid

    return interrupt(f"The run {folder.name}", folder.lock, read_pid)


def left_waiting(folder: RunFolder) -> list[str]:
    """This run, and the stopped ones that were started in the same command."""
    waiting = [folder.name]
    for other in _started_with(folder):
        with suppress(WorkbenchError), read_journal(other.journal) as journal:
            waiting += [other.name] * (read_status(journal, other)[0] is Status.STOPPED)
    return waiting


def ahead_of(folder: RunFolder) -> RunFolder | None:
    """The run that is at work, if this one was started in the same command and may yet get its turn."""
    with read_journal(folder.journal) as journal:
        waits = journal.meta.status == Status.STOPPED
    return next(filter(is_locked, _started_with(folder)), None) if waits else None


def _started_with(folder: RunFolder) -> list[RunFolder]:
    """In their order. A later run may have taken the name of one that was deleted."""
    batch, runs = _batch(folder), {run.name: run for run in folder.workspace.all_runs() if run != folder}
    return [runs[name] for name in batch if name in runs and _batch(runs[name]) == batch]


def _batch(folder: RunFolder) -> list[str]:
    with suppress(WorkbenchError), read_journal(folder.journal) as journal:
        return journal.meta.batch
    return []
