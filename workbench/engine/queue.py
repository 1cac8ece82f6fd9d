"""Runs in one workspace take turns, since two at once would swap each other's models out of the GPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock

from workbench.journal.status import is_held
from workbench.workspace import Workspace


def is_busy(workspace: Workspace) -> bool:
    return workspace.queue.exists() and is_held(workspace.queue)


@contextmanager
def taking_turn(workspace: Workspace, announce: Callable[[str | None], None]) -> Iterator[None]:
    if waits := is_busy(workspace):
        announce("Waiting for another run to finish with the GPU; `--set queue=false` shares it instead.")
    with FileLock(workspace.queue):
        if waits:
            announce(None)
        yield
