"""What runs compete for: disk space, and the GPU, on which they take turns."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from workbench.errors import RunStopped
from workbench.journal.status import is_held
from workbench.workspace import RunFolder, Workspace

_RESERVE_BYTES = 8 * 2**20  # enough for the steps in progress, and to record why the run stopped
_RESERVED_FILE_BYTES = 2**18


def require_space(folder: RunFolder) -> None:
    if shutil.disk_usage(folder.path).free < _RESERVE_BYTES:
        raise RunStopped(
            f"The disk that holds {folder.path} is full.",
            f"Free some space, and continue with `workbench resume {folder.name}`.",
        )


@contextmanager
def explain_full_disk(folder: RunFolder) -> Iterator[None]:
    """Something else may fill the disk in mid-step, and each library words that in its own way."""
    try:
        yield
    except Exception:
        require_space(folder)
        raise


@contextmanager
def keeping_room(folder: RunFolder) -> Iterator[None]:
    """Hold a little space until the block ends, so that even then there is room to record why it did."""
    with explain_full_disk(folder), tempfile.TemporaryFile(dir=folder.path, buffering=0) as reserved:
        reserved.write(os.urandom(_RESERVED_FILE_BYTES))  # a file system may compress zeros away
        yield


def is_busy(workspace: Workspace) -> bool:
    return workspace.queue.exists() and is_held(workspace.queue)


@contextmanager
def taking_turn(workspace: Workspace, announce: Callable[[str | None], None]) -> Iterator[None]:
    lock = FileLock(workspace.queue)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.acquire(blocking=False))
        except Timeout:
            announce("Waiting for another run to finish with the GPU; `--set queue=false` shares it instead.")
            stack.enter_context(lock)
            announce(None)
        yield
