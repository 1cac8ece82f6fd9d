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


@contextmanager
def atomic_write(folder: Path) -> Iterator[Path]:
    """An empty draft of `folder`. What the block writes there moves into `folder` only if it succeeds."""
    folder.mkdir(parents=True, exist_ok=True)
    with scratch_folder(folder) as draft:  # on the same disk, so that each move is atomic
        yield draft
        _move_into(draft, folder)


def _move_into(draft: Path, folder: Path) -> None:
    for entry in sorted(draft.iterdir()):
        target = folder / entry.name
        if entry.is_dir() and target.is_dir():  # filled, not replaced: a shell may stand in it
            _move_into(entry, target)
        else:
            entry.replace(target)


@contextmanager
def write_errors(path: Path, fix: str = "Check the folder's permissions and free space.") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WorkbenchError(f"{path} can't be written: {error.strerror}.", fix) from error


def save_text(path: Path, text: str) -> None:
    with write_errors(path), atomic_write(path.parent) as draft:
        (draft / path.name).write_text(text, encoding="utf-8")
