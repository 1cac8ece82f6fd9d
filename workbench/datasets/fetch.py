"""Downloading a public dataset, so that its file is either absent or exactly the published one."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from workbench.datasets.catalogue import PublicDataset
from workbench.errors import WorkbenchError
from workbench.files import file_sha256

_CHUNK_BYTES = 1 << 16
_TIMEOUT_SECONDS = 30


def is_fetched(dataset: PublicDataset, data_dir: Path) -> bool:
    try:
        return file_sha256(dataset.path(data_dir)) == dataset.sha256
    except OSError:
        return False


def fetch(dataset: PublicDataset, data_dir: Path, origin: str, advance: Callable[[int], None]) -> Path | None:
    """Copy `dataset` from a URL or a file. If another file was in its place, return where that now is."""
    target = dataset.path(data_dir)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(
            dir=target.parent, prefix=".fetch-"
        ) as folder:  # one disk: renames are atomic
            download = Path(folder, target.name)
            _copy(origin, download, dataset.size, advance)
            if file_sha256(download) != dataset.sha256:
                raise WorkbenchError(
                    f"{origin} is not the published file, whose SHA-256 is {dataset.sha256}.",
                    "Try again, or give --from another copy. A changed file can be run by its path.",
                )
            displaced = _set_aside(target)
            download.replace(target)
    except OSError as error:
        raise WorkbenchError(
            f"{target} can't be written: {error.strerror}.",
            "Check the folder's permissions and free space, or choose another --home.",
        ) from error
    return displaced


def _copy(origin: str, path: Path, size: int, advance: Callable[[int], None]) -> None:
    with path.open("wb") as file:
        for chunk in _chunks(origin):
            advance(file.write(chunk))
            if file.tell() > size:  # already the wrong file, and it may never end
                break


def _chunks(origin: str) -> Iterator[bytes]:
    fix = "Check the address and your connection, or give a copy of the file with --from URL_OR_FILE."
    try:
        if origin.lower().startswith(("http://", "https://")):
            with httpx.stream("GET", origin, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as response:
                if not response.is_success:
                    raise WorkbenchError(f"{origin} answered with HTTP status {response.status_code}.", fix)
                yield from response.iter_bytes(_CHUNK_BYTES)
        else:
            with Path(origin).open("rb") as file:
                yield from iter(partial(file.read, _CHUNK_BYTES), b"")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise WorkbenchError(f"{origin} can't be downloaded: {str(error).rstrip('.')}.", fix) from error
    except OSError as error:
        raise WorkbenchError(
            f"{origin} can't be read: {error.strerror}.", "Give --from an http(s) URL or the path of a file."
        ) from error


def _set_aside(path: Path) -> Path | None:
    """The file may hold someone's corrections, so it is renamed, never overwritten."""
    return path.replace(path.with_stem(f"{path.stem}-{file_sha256(path)[:8]}")) if path.exists() else None
