"""Writing a file whole or not at all."""

from pathlib import Path
from tempfile import TemporaryDirectory

from workbench.errors import WorkbenchError


def save_text(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".new-", dir=path.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.write_text(text, encoding="utf-8")
            draft.replace(path)
    except OSError as error:
        raise WorkbenchError(
            f"{path} can't be written: {error.strerror}.", "Check the folder's permissions and free space."
        ) from error
