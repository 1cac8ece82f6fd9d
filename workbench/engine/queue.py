"""Runs in one workspace take turns, since two at once would swap each other's models out of the GPU."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from workbench.journal.status import is_held
from workbench.workspace import Workspace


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
