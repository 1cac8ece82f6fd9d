"""From a name or a path to a checked dataset."""

import hashlib
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from workbench.datasets.catalogue import CATALOGUE
from workbench.datasets.checks import checked
from workbench.datasets.dataset import Dataset
from workbench.datasets.dates import DateOrder
from workbench.datasets.folder import parts_of, whole_of
from workbench.datasets.formats import FORMATS
from workbench.datasets.formats.format import Format, RowFault, Source
from workbench.errors import WorkbenchError
from workbench.files import describe_invalid, file_sha256

SAMPLE = "sample"
_SAMPLE_FILE = Path(__file__).with_name("sample.json")


def load_dataset(source: str, data_dir: Path, date_order: DateOrder | None = None) -> Dataset:
    """Read `sample`, a public dataset that was fetched into `data_dir`, or a file or folder."""
    file = Source(_locate(source, data_dir), date_order)
    format = _recognise(file)
    try:
        contents = checked(format.read(file))
    except ValueError as error:
        fault = describe_invalid(error) if isinstance(error, ValidationError) else error
        raise WorkbenchError(
            str(fault) if isinstance(error, RowFault) else f"{file.path}: {fault}",
            f"docs/datasets.md describes the {format.name} format.",
        ) from error
    sha256 = _digest(file.path)
    if source in CATALOGUE and sha256 != CATALOGUE[source].sha256:
        contents.warnings.insert(
            0, f"{file.path} is not the published file, which `workbench data fetch {source}` restores."
        )
    published = next((known.credit for known in CATALOGUE.values() if known.sha256 == sha256), None)
    return Dataset(
        source=SAMPLE if source == SAMPLE else str(file.path),
        format=format.name,
        sha256=sha256,
        conversations=tuple(contents.conversations),
        questions=tuple(contents.questions),
        credit=contents.credit or published,
        warnings=tuple(contents.warnings),
    )


def dataset_digest(source: str) -> str | None:
    """What `Dataset.sha256` would be now for this `Dataset.source`, without parsing. None if it is gone."""
    try:
        path = _SAMPLE_FILE if source == SAMPLE else Path(source)
        return _digest(path) if path.is_file() or (path.is_dir() and parts_of(path)) else None
    except OSError:
        return None


def _digest(path: Path) -> str:
    if not path.is_dir():
        return file_sha256(path)
    parts = "".join(
        f"{name} {file_sha256(file)}\n" for name, file in parts_of(path).items() if file.is_file()
    )
    return hashlib.sha256(parts.encode()).hexdigest()


def _locate(source: str, data_dir: Path) -> Path:
    if source == SAMPLE:
        return _SAMPLE_FILE
    if source in CATALOGUE:
        path = CATALOGUE[source].path(data_dir).resolve()
        if not path.is_file():
            raise WorkbenchError(
                f"The dataset {source} is not in {data_dir}.", f"Get it with `workbench data fetch {source}`."
            )
        return path
    for folder in (Path(), data_dir):
        with suppress(OSError, RuntimeError):  # a name that is too long, or a ~user who doesn't exist
            path = folder / Path(source).expanduser()
            if parts_of(path) if path.is_dir() else path.exists():
                return whole_of(path).resolve()
    raise WorkbenchError(
        f"{source!r} is not a file, a folder with a turns.csv, or the name of a dataset.",
        f"Give the path of one, or use one of these names: {', '.join([SAMPLE, *CATALOGUE])}.",
    )


def _recognise(file: Source) -> Format:
    for format in FORMATS.values():
        if format.recognises(file):
            return format
    shapes = "; ".join(f"{format.name} is {format.shape}" for format in FORMATS.values())
    raise WorkbenchError(
        f"{file.path} is in no known format ({shapes}).",
        "Convert it to the native format in docs/datasets.md.",
    )
