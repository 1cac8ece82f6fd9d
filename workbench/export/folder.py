"""A folder with a file for each table. It is read into a draft database, changed there and written anew."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from workbench.errors import WorkbenchError
from workbench.export.database import Database, first_line, transaction
from workbench.export.formats import FORMATS, ExportFormat
from workbench.export.schema import TABLES
from workbench.export.views import VIEWS
from workbench.files import atomic_write, scratch_folder

_TABLES = [table.name for table in TABLES]
_FILES = _TABLES + [view.name for view in VIEWS if view.as_file]
# One thread keeps rows in order without buffering them. Files are read and written 2,048 rows at a time,
# which takes this much room when every prompt holds a whole conversation.
_STREAMING = "SET threads = 1; SET preserve_insertion_order = false; SET memory_limit = '1500MB'"


@contextmanager
def rewriting(folder: Path, suffix: str, replaced: Collection[str]) -> Iterator[Database]:
    """The folder's rows, less those of the `replaced` runs. No file changes until all have been written."""
    layout, files = FORMATS[suffix], {name: folder / f"{name}.{suffix}" for name in _FILES}
    with (
        _locked(folder),
        atomic_write(folder) as draft,
        scratch_folder(folder) as scratch,
        transaction(scratch / "tables.duckdb") as db,
    ):
        db.execute(_STREAMING)
        for name, path in files.items():
            if path.exists():
                _take_over(db, layout, name, path, replaced)
        yield db
        db.commit()  # puts the rows on disk, which frees memory for writing the files
        db.begin()
        for name, path in files.items():
            db.execute(layout.write(name, _types(db, name), draft / path.name))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    scratch = folder / ".workbench-export"
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(scratch / "lock", blocking=False).acquire()
    except Timeout:
        raise WorkbenchError(
            f"{folder} is locked: another export is writing to it.", "Wait for it, or use another folder."
        ) from None
    with lock:
        try:
            yield
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _take_over(db: Database, layout: ExportFormat, name: str, path: Path, replaced: Collection[str]) -> None:
    """Keep the other runs' rows of a file that an export wrote, and refuse any other file."""
    types = _types(db, name)
    fix = "Move it out of the way, or export to another folder."
    try:
        header = layout.header(db, path)
        if header[:1] != ["run"] or not types.keys() >= set(header):
            raise WorkbenchError(f"{path} has other columns than an export's, and was left as it is.", fix)
        if name in _TABLES:
            values = ", ".join(f'{layout.restore(column, types[column])} AS "{column}"' for column in header)
            others = f"NOT list_contains(?, {layout.restore('run', types['run'])})"
            sql = f"INSERT INTO {name} BY NAME SELECT {values} FROM {layout.scan(path)} WHERE {others}"
            db.execute(sql, [list(replaced)])
    except (duckdb.DataError, duckdb.InvalidInputException) as error:
        raise WorkbenchError(
            f"{path} can't be read as an export, and was left as it is: {first_line(error)}.", fix
        ) from error


def _types(db: Database, relation: str) -> dict[str, str]:
    return {name: kind for name, kind, *_ in db.execute(f"DESCRIBE {relation}").fetchall()}
