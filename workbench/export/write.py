"""Exporting runs: their old rows are replaced, and nothing else changes."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import duckdb

from workbench.analysis.summary import Summary
from workbench.errors import WorkbenchError
from workbench.export.database import Database, first_line, transaction
from workbench.export.folder import rewriting
from workbench.export.rows import ExportSource, Reshaped
from workbench.export.schema import JSON, TABLES, ExportColumn, ExportTable
from workbench.journal.journal import Row, read_journal
from workbench.journal.status import Status
from workbench.workspace import RunFolder

_BATCH_CHARACTERS = 12_000_000
# What a value of the wrong shape raises. Damage to the file itself is reported by the journal.
_DAMAGE = (
    KeyError,
    TypeError,
    ValueError,
    sqlite3.DatabaseError,
    duckdb.DataError,
    duckdb.InvalidInputException,
)


def _load_run(db: Database, folder: RunFolder, summary: Summary) -> None:
    """The summary is older than the rows, so a run that it calls complete has them all."""
    try:
        with read_journal(folder.journal) as journal:
            for table in TABLES:
                _fill(db, table, ExportSource(summary, journal))
    except _DAMAGE as error:
        raise WorkbenchError(
            f"The journal {folder.journal} is damaged ({type(error).__name__}: {first_line(error)}).",
            "Restore it from a copy, or name the other runs to export.",
        ) from error


def _fill(db: Database, table: ExportTable, source: ExportSource) -> None:
    run, rows = source.summary.name, table.rows
    if isinstance(rows, Reshaped):
        for batch in _batches(map(itemgetter(*rows.types), rows.rows(source))):
            db.execute(f"CREATE TEMP TABLE staged ({', '.join(map(' '.join, rows.types.items()))})")
            with db.appender("temp.main.staged") as appender:
                appender.append_rows(batch)
            db.execute(f"INSERT INTO {table.name} BY NAME SELECT ? AS run, * FROM ({rows.sql})", [run])
            db.execute("DROP TABLE temp.main.staged")
    else:
        readers = [_reader(column) for column in table.columns]
        for batch in _batches([run, *[read(row) for read in readers]] for row in rows(source)):
            with db.appender(table.name, columns=list(table.types)) as appender:
                appender.append_rows(batch)


def _batches(rows: Iterable[Sequence[object]]) -> Iterator[list[Sequence[object]]]:
    """By size, since one row may hold a few words or a whole conversation."""
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += sum([len(value) for value in row if type(value) is str])
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _reader(column: ExportColumn) -> Callable[[Row], object]:
    read = column.source if callable(column.source) else itemgetter(column.source or column.name)
    if column.type == JSON:
        return lambda row: None if (value := read(row)) is None else json.dumps(value, ensure_ascii=False)
    return read


DUCKDB = "duckdb"
_SPREADSHEET_ROWS = 2**20


@dataclass(frozen=True, slots=True)
class Export:
    format: str
    path: Path
    runs: list[str]
    kept: list[str]  # runs from earlier exports, whose rows are as they were
    tables: dict[str, int]  # the rows that each now has
    warnings: list[str]


def export_runs(
    summaries: Mapping[RunFolder, Summary],
    path: Path,
    format: str = DUCKDB,
    on_run: Callable[[str], object] = lambda name: None,
) -> Export:
    """`path` is a file for `duckdb`, and a folder for `parquet`, `csv` and `jsonl`."""
    path, runs = path.expanduser().resolve(), [folder.name for folder in summaries]
    warnings = []
    with _target(path, format, runs) as db:
        kept = [name for (name,) in db.execute("SELECT run FROM runs ORDER BY run").fetchall()]
        for folder, summary in summaries.items():
            on_run(folder.name)
            _load_run(db, folder, summary)
            if summary.status is not Status.COMPLETE:
                warnings.append(
                    f"The run {folder.name} is {summary.status}, so its rows are those it has so far."
                )
        counts = {t.name: db.execute(f"SELECT count(*) FROM {t.name}").fetchall()[0][0] for t in TABLES}
    warnings += [
        f"{name}.csv has more rows than Excel can open. Export fewer runs to another folder, or use DuckDB."
        for name, count in counts.items()
        if format == "csv" and count >= _SPREADSHEET_ROWS
    ]
    return Export(format, path, runs, kept, counts, warnings)


@contextmanager
def _target(path: Path, format: str, replaced: list[str]) -> Iterator[Database]:
    """The tables that are at `path`, without the rows of the `replaced` runs."""
    try:
        if format == DUCKDB:
            if path.is_dir():
                raise WorkbenchError(f"{path} is a folder.", f"Name a file, such as {path / 'runs.duckdb'}.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with transaction(path) as db:
                for table in TABLES:
                    db.execute(f"DELETE FROM {table.name} WHERE list_contains(?, run)", [replaced])
                yield db
        else:
            if path.is_file():
                raise WorkbenchError(f"{path} is a file.", "Name a folder: each table gets a file in it.")
            with rewriting(path, format, replaced) as db:
                yield db
    except duckdb.OutOfMemoryException as error:
        raise WorkbenchError(
            f"The export to {path} needs more memory than it may take: {first_line(error)}.",
            "Export fewer runs to a new place; DuckDB is the format that needs least.",
        ) from error
    except (OSError, duckdb.Error) as error:
        raise WorkbenchError(
            f"The export to {path} failed: {first_line(error)}.",
            "Check the disk's free space and the permissions, or export to another place.",
        ) from error
