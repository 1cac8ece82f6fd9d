"""Model files: a folder of the user's, or a download from the Hugging Face Hub that is made only once."""

import hashlib
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError

_WANTED = ["*.safetensors", "*.json", "*.txt", "*.jinja", "*.model"]  # no pickles and no code
_UNWANTED = ["onnx/*", "openvino/*", "original/*", "consolidated*", "runs/*"]
_PINNED = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}


@dataclass(frozen=True, slots=True)
class ModelFiles:
    folder: Path
    revision: str | None  # None for a folder of the user's

    def digest(self) -> str:
        if self.revision:
            return self.revision
        whole = hashlib.sha256()
        for path in sorted({path for pattern in _WANTED for path in self.folder.rglob(pattern)}):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()


def on_disk(name: str) -> ModelFiles | None:
    """The files of a folder, `OWNER/MODEL` or `OWNER/MODEL@REVISION`, if all are here. Uses no network."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return _with_weights(name, ModelFiles(folder.resolve(), None))
    if folder.is_absolute() or name.startswith("."):
        raise WorkbenchError(
            f"There is no folder {name}.", "Name a model's folder, or OWNER/MODEL on the Hub."
        )
    try:
        files = _snapshot(name, local_files_only=True)
    except (OSError, ValueError):
        return None
    return files if any(files.folder.glob("*.safetensors")) else None


def fetch(name: str) -> ModelFiles:
    if files := on_disk(name):
        return files
    from huggingface_hub.utils import disable_progress_bars, logging  # type: ignore[attr-defined]

    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            files = _snapshot(name, local_files_only=False)
    except Exception as error:  # the Hub's client lets its HTTP library's errors through
        reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise WorkbenchError(
            f"{name} is not on this machine and couldn't be downloaded from huggingface.co: {reason}.",
            "Check the name and the network (a gated model needs `hf auth login`), or name a local folder.",
        ) from error
    return _with_weights(name, files)


def _snapshot(name: str, local_files_only: bool) -> ModelFiles:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    folder = snapshot_download(
        repository,
        revision=revision or _PINNED.get(repository),
        allow_patterns=_WANTED,
        ignore_patterns=_UNWANTED,
        local_files_only=local_files_only,
    )
    return ModelFiles(Path(folder), Path(folder).name)


def _with_weights(name: str, files: ModelFiles) -> ModelFiles:
    if not any(files.folder.glob("*.safetensors")):
        raise WorkbenchError(
            f"{name} has no weights in the safetensors format.",
            "Choose a model that has them; serve a GGUF file with Ollama instead.",
        )
    return files
