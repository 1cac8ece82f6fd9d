"""Downloading a public dataset, so that none of it is in place until all of it has been checked."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx

from workbench.datasets.catalogue import PublicDataset, PublicFile
from workbench.datasets.load import files_of, load_dataset
from workbench.errors import WorkbenchError
from workbench.files import atomic_write, file_sha256, write_errors

RECEIPT = "fetched.json"  # each file's origin, size and hash, as it arrived

_CHUNK_BYTES = 1 << 16
_TIMEOUT_SECONDS = 30
_LARGEST = 4 << 30  # of a file whose size isn't known; the largest is 2.7 GB
_TRY_AGAIN = "Try again, or give --from another copy."

Advance = Callable[[int], None]


def fetched_hashes(dataset: PublicDataset, data_dir: Path) -> dict[str, str] | None:
    """Each file's hash, if all are the published ones or, where those aren't known, as they were fetched."""
    folder = data_dir / dataset.name
    try:
        receipt = {} if dataset.hashes else json.loads((folder / RECEIPT).read_bytes())
        hashes = {file.name: file.sha256 or receipt[file.name]["sha256"] for file in dataset.files}
        return hashes if all(file_sha256(folder / name) == hashes[name] for name in hashes) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def fetch(
    dataset: PublicDataset, data_dir: Path, mirror: str | None, advance: Advance
) -> tuple[dict[str, str], list[Path]]:
    """Each file's hash, and the new places of other files that were in the way."""
    folder = data_dir / dataset.name
    origins = {file: _origin(dataset, file, mirror) for file in dataset.files}
    fix = "Check the folder's permissions and free space, or choose another --home."
    with write_errors(dataset.path(data_dir), fix), atomic_write(folder) as draft:
        hashes = {file.name: _copy(origin, file, draft, advance) for file, origin in origins.items()}
        if not dataset.hashes:
            _require_loading(draft, dataset, origins)
            _write_receipt(draft, origins, hashes)
        displaced = [_set_aside(folder / name, hashes[name], len(hashes) == 1) for name in hashes]
    return hashes, [path for path in displaced if path]


def _origin(dataset: PublicDataset, file: PublicFile, mirror: str | None) -> str:
    """A mirror is the one file, or a place under which the files have their published paths."""
    if not mirror:
        return file.url
    single = len(dataset.files) == 1
    if _is_url(mirror):
        return mirror if single and not mirror.endswith("/") else f"{mirror.rstrip('/')}/{file.name}"
    if single and not Path(mirror).is_dir():
        return mirror
    for pattern in (file.name, f"*/{file.name}"):  # two downloads may lie side by side
        if found := sorted(Path(mirror).glob(pattern)):
            return str(found[0])
    raise WorkbenchError(
        f"{mirror} is not a folder that holds {file.name}.",
        f"Give --from a whole copy of {dataset.name}. A part, or another layout, can be run by its path.",
    )


def _copy(origin: str, file: PublicFile, folder: Path, advance: Advance) -> str:
    path = folder / file.name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as copy:
        for chunk in _chunks(origin):
            advance(copy.write(chunk))
            if copy.tell() > (file.size or _LARGEST):  # already the wrong file, and it may never end
                break
    if path.stat().st_size > _LARGEST:
        raise WorkbenchError(f"{origin} is far larger than the published file.", _TRY_AGAIN)
    if file.sha256 not in (None, sha256 := file_sha256(path)):
        raise WorkbenchError(
            f"{_without_secrets(origin)} is not the published file, whose SHA-256 is {file.sha256}, "
            "so nothing was kept.",
            f"{_TRY_AGAIN} To use the file as it is, save it yourself and give its path as the dataset.",
        )
    return sha256


def _require_loading(draft: Path, dataset: PublicDataset, origins: dict[PublicFile, str]) -> None:
    """All that can be checked without a hash. It catches a cut-off file, or a login page in its place."""
    try:
        used = files_of(draft.resolve(), dataset.format)
        for file, origin in origins.items():
            if (path := draft.resolve() / file.name) not in used or not path.stat().st_size:
                raise WorkbenchError(f"{origin} is not a file of the {dataset.format} format.", _TRY_AGAIN)
        load_dataset(str(draft), draft)
    except WorkbenchError as error:
        cause = error.cause.replace(str(draft.resolve()), dataset.name)
        raise WorkbenchError(f"The download doesn't load, so it was not kept. {cause}", _TRY_AGAIN) from error


def _write_receipt(draft: Path, origins: dict[PublicFile, str], hashes: dict[str, str]) -> None:
    receipt = {
        file.name: {
            "from": _without_secrets(origin),
            "bytes": (draft / file.name).stat().st_size,
            "sha256": hashes[file.name],
        }
        for file, origin in origins.items()
    }
    (draft / RECEIPT).write_text(json.dumps(receipt, indent=1) + "\n", encoding="utf-8")


def _without_secrets(origin: str) -> str:
    return str(httpx.URL(origin).copy_with(userinfo=b"", query=None)) if _is_url(origin) else origin


def _is_url(origin: str) -> bool:
    return origin.lower().startswith(("http://", "https://"))


def _chunks(origin: str) -> Iterator[bytes]:
    fix = "Check the address and your connection, or give a copy of the file with --from URL_OR_FILE."
    try:
        if _is_url(origin):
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


def _set_aside(target: Path, sha256: str, alone: bool) -> Path | None:
    """A different file at `target` may hold someone's corrections, so it is renamed, never overwritten."""
    if not target.exists() or (other := file_sha256(target)) == sha256:
        return None
    aside = target.with_stem(f"{target.stem}-{other[:8]}")
    # Among others, it would be loaded as one of them unless its ending changed.
    return target.replace(aside if alone else aside.with_name(f"{aside.name}.old"))
