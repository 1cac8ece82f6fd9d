"""Deleting a run."""

import shutil
import tempfile
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.journal.status import owning
from workbench.workspace import RunFolder


def delete_run(folder: RunFolder) -> None:
    """Refuses a running run. It is moved out of sight first, so that half a run is never listed."""
    try:
        with owning(folder):
            bin = Path(tempfile.mkdtemp(prefix=".deleted-", dir=folder.path.parent))
            folder.path.rename(bin / folder.name)
        shutil.rmtree(bin)  # of a run that is a link, only the link goes
    except OSError as error:
        raise WorkbenchError(
            f"The run {folder.name} can't be deleted: {error.strerror}.",
            f"Check the permissions of {folder.path}.",
        ) from error
