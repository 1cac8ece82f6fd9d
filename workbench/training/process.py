"""Starting and stopping a training from another process."""

from collections.abc import Sequence

from workbench.engine.background import interrupt, launch
from workbench.errors import WorkbenchError
from workbench.journal.status import Status
from workbench.training.folder import WriterFolder
from workbench.workspace import Workspace


def resume_detached(folder: WriterFolder, assignments: Sequence[str], workspace: Workspace) -> None:
    def is_at_work(pid: int) -> bool:
        state = folder.state()
        return (state.pid, state.status) == (pid, Status.RUNNING)

    folder.state()  # refuses a folder that holds no training
    with folder.owned():  # and one that is at work, whose log would be overwritten
        arguments = [
            "writer",
            "resume",
            str(folder.path.resolve()),
            *(f"--set={each}" for each in assignments),
        ]
    launch(arguments, workspace.home, folder.output, is_at_work)


def stop_training(folder: WriterFolder) -> bool:
    """Interrupt it and wait until it has let go. False if it wasn't running."""

    def read_pid() -> int:
        if not (pid := folder.state().pid):
            raise WorkbenchError(f"The training in {folder.path} is only just starting.", "Try again.")
        return pid

    folder.state()
    return interrupt(f"The training in {folder.path}", folder.lock, read_pid)
