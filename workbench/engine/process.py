"""Steering runs from another process."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from workbench.errors import WorkbenchError
from workbench.journal.journal import read_journal
from workbench.journal.status import Status, is_locked
from workbench.workspace import RunFolder

_PATIENCE_SECONDS = 120


def detach(first: RunFolder, arguments: Sequence[str]) -> None:
    """Run `workbench ARGUMENTS` where no terminal can end it, and return once it has taken up `first`."""
    # -P: a folder called `strategies` in the user's workspace must not stand in for the package.
    command = [sys.executable, "-P", "-m", "workbench", *arguments, "--home", str(first.workspace.home)]
    with first.output.open("w") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=output,
            start_new_session=True,
        )
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with read_journal(first.journal) as journal:
            if journal.get("pid") == process.pid and journal.get("status") == Status.RUNNING:
                return
        time.sleep(0.1)
    if process.returncode == WorkbenchError.exit_status:
        cause, _, fix = first.output.read_text().rpartition("Error: ")[2].partition("\n")
        raise WorkbenchError(cause, fix.strip())


def stop_run(folder: RunFolder) -> bool:
    """Interrupt the run and wait until it has let go. False if it wasn't running."""
    if not is_locked(folder):
        return False
    time.sleep(0.2)  # a process that has only just taken the lock is about to record its id
    with read_journal(folder.journal) as journal:
        pid = journal.get("pid")
    stuck = WorkbenchError(
        f"The run {folder.name} (process {pid}) could not be stopped.",
        "End that process yourself; a run can be resumed even after kill -9.",
    )
    try:
        if is_locked(folder):
            os.kill(pid, signal.SIGTERM)
    except OSError as error:
        raise stuck from error
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while is_locked(folder):
        if time.monotonic() > deadline:
            raise stuck
        time.sleep(0.05)
    return True


def left_waiting(folder: RunFolder) -> list[str]:
    """This run, and the stopped ones that were started in the same command."""
    waiting = [folder.name]
    for other in _started_with(folder):
        with suppress(WorkbenchError), read_journal(other.journal) as journal:
            waiting += [other.name] * (journal.get("status") == Status.STOPPED)
    return waiting


def ahead_of(folder: RunFolder) -> RunFolder | None:
    """The run that is at work, if this one was started in the same command and may yet get its turn."""
    with read_journal(folder.journal) as journal:
        waits = journal.get("status") == Status.STOPPED
    return next(filter(is_locked, _started_with(folder)), None) if waits else None


def _started_with(folder: RunFolder) -> list[RunFolder]:
    with read_journal(folder.journal) as journal:
        batch = journal.get("batch", [])
    return [other for other in folder.workspace.all_runs() if other.name in batch and other != folder]
