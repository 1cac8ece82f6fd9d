"""From a name or a path to a checked dataset."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from workbench.datasets.catalogue import CATALOGUE
from workbench.datasets.checks import checked
from workbench.datasets.dataset import Dataset
from workbench.datasets.formats import FORMATS
from workbench.datasets.formats.format import Format, Source
from workbench.errors import WorkbenchError
from workbench.files import describe_invalid, file_sha256

SAMPLE = "sample"


def load_dataset(source: str, data_dir: Path) -> Dataset:
    """Read `sample`, a public dataset that was fetched into `data_dir`, or the file at a path."""
    file = Source(_locate(source, data_dir))
    format = _recognise(file)
    try:
        contents = checked(format.read(file))
    except ValueError as error:
        fault = describe_invalid(error) if isinstance(error, ValidationError) else error
        raise WorkbenchError(
            f"{file.path}: {fault}", f"Correct the file; docs/datasets.md describes the {format.name} format."
        ) from error
    sha256 = file_sha256(file.path)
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


def _locate(source: str, data_dir: Path) -> Path:
    if source == SAMPLE:
        return Path(__file__).with_name("sample.json")
    if source in CATALOGUE:
        path = CATALOGUE[source].path(data_dir).resolve()
        if not path.is_file():
            raise WorkbenchError(
                f"The dataset {source} is not in {data_dir}.", f"Get it with `workbench data fetch {source}`."
            )
        return path
    for folder in (Path(), data_dir):
        with suppress(OSError, RuntimeError):  # a name that is too long, or a ~user who doesn't exist
            if (path := folder / Path(source).expanduser()).is_file():
                return path.resolve()
    raise WorkbenchError(
        f"{source!r} is neither a file nor the name of a dataset.",
        f"Give the path of a JSON file, or one of these names: {', '.join([SAMPLE, *CATALOGUE])}.",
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
