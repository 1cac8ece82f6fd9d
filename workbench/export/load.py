"""Adding one run's rows to the tables."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter

import duckdb

from workbench.analysis.summary import summarise
from workbench.errors import WorkbenchError
from workbench.export.database import Database, first_line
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


def load_run(db: Database, folder: RunFolder) -> Status:
    try:
        summary = summarise(folder)  # first, so that a run it calls complete has all its rows in the view
        with read_journal(folder.journal) as journal:
            for table in TABLES:
                _fill(db, table, ExportSource(summary, journal))
    except _DAMAGE as error:
        raise WorkbenchError(
            f"The journal {folder.journal} is damaged ({type(error).__name__}: {first_line(error)}).",
            "Restore it from a copy, or name the other runs to export.",
        ) from error
    return summary.status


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
