"""Steering a run from another process."""

import os
import signal
import time

from workbench.errors import WorkbenchError
from workbench.journal.journal import read_journal
from workbench.journal.status import is_locked
from workbench.workspace import RunFolder

_SECONDS_TO_STOP = 60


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
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while is_locked(folder):
        if time.monotonic() > deadline:
            raise stuck
        time.sleep(0.05)
    return True
