"""Writing a file whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from workbench.errors import WorkbenchError

_SCRATCH = ".new-"
_OWNER = ".workbench.lock"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An empty folder that lasts as long as the block. Those that killed commands left there are removed."""
    for lock in parent.glob(f"{_SCRATCH}*/{_OWNER}"):
        with suppress(OSError), FileLock(lock, blocking=False):  # a Timeout is an OSError: its owner lives
            if (lock.parent / "in-use").exists():  # which is made only once its owner has the lock
                shutil.rmtree(lock.parent)
    with TemporaryDirectory(prefix=_SCRATCH, dir=parent) as top, FileLock(Path(top, _OWNER)):
        (folder := Path(top, "in-use")).mkdir()
        yield folder


def save_text(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(path.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.write_text(text, encoding="utf-8")
            draft.replace(path)
    except OSError as error:
        raise WorkbenchError(
            f"{path} can't be written: {error.strerror}.", "Check the folder's permissions and free space."
        ) from error
