"""Model files: a folder of the user's, or a download from the Hugging Face Hub that is made only once."""

import hashlib
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench import activity
from workbench.errors import WorkbenchError

_WANTED = ["*.safetensors", "*.json", "*.txt", "*.jinja", "*.model"]  # no pickles and no code
_UNWANTED = ["onnx/*", "openvino/*", "original/*", "consolidated*", "runs/*"]
_SECONDS_BETWEEN_REPORTS = 0.5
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
    """The files of a model that is about to be loaded."""
    files = on_disk(name) or _downloaded(name)
    activity.begin(f"Loading {name.partition('@')[0]}")
    return files


def _downloaded(name: str) -> ModelFiles:
    from huggingface_hub.utils import logging

    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        files = _download(name)
    except Exception as error:  # the Hub's client lets its HTTP library's errors through
        reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise WorkbenchError(
            f"{name} is not on this machine and couldn't be downloaded from huggingface.co: {reason}.",
            "Check the name and the network (a gated model needs `hf auth login`), or name a local folder.",
        ) from error
    return _with_weights(name, files)


def _download(name: str) -> ModelFiles:
    """In a thread, since the Hub's client meets an interruption by waiting for the files in flight."""
    from huggingface_hub import constants
    from huggingface_hub.utils.tqdm import tqdm

    repository = name.partition("@")[0]
    blobs = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "blobs")
    others, ended = set(blobs.glob("*.incomplete")), threading.Event()
    bars: list[Any] = []

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            hidden = options.get("disable") or activity.is_shown() or not sys.stderr.isatty()
            super().__init__(*arguments, **options | {"disable": hidden})  # type: ignore[no-untyped-call]
            self.done = 0
            if options.get("unit") == "B":
                bars.append(self)

        def update(self, n: Any = 1) -> None:
            if ended.is_set():
                raise CancelledError
            self.done += n
            super().update(n)

    activity.begin(f"Downloading {repository}")
    with ThreadPoolExecutor(1) as pool:
        try:
            download = pool.submit(_snapshot, name, tqdm_class=Bar)
            while not wait([download], _SECONDS_BETWEEN_REPORTS).done:
                # There may be a bar for what is received, and one for what is written.
                if (total := min((bar.total for bar in bars), default=0)) >= 1e6:
                    share = min(1, max(bar.done for bar in bars) / total)
                    activity.begin(f"Downloading {repository}: {share:.0%} of {total / 1e6:,.0f} MB")
        except KeyboardInterrupt:
            ended.set()
            for part in set(blobs.glob("*.incomplete")) - others:  # a stalled thread may never remove its own
                with suppress(OSError):
                    part.unlink()
            raise
    return download.result()


def _snapshot(name: str, **options: Any) -> ModelFiles:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    folder = snapshot_download(
        repository,
        revision=revision or _PINNED.get(repository),
        allow_patterns=_WANTED,
        ignore_patterns=_UNWANTED,
        **options,
    )
    return ModelFiles(Path(folder), Path(folder).name)


def _with_weights(name: str, files: ModelFiles) -> ModelFiles:
    if not any(files.folder.glob("*.safetensors")):
        raise WorkbenchError(
            f"{name} has no weights in the safetensors format.",
            "Choose a model that has them; serve a GGUF file with Ollama instead.",
        )
    return files
