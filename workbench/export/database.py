"""Opening a DuckDB file for one transaction, and bringing its tables and views up to date."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from workbench.errors import WorkbenchError
from workbench.export.schema import TABLES
from workbench.export.views import VIEWS
from workbench.files import scratch_folder

Database = duckdb.DuckDBPyConnection

_OURS = "Memory Workbench export"  # begins the comment on each table and view that an export may change
_STORAGE = "v1.2.0"  # for new files, so that clients older than DuckDB 2.0 can open them
_CONFIG = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}
_MEMORY = "400MB"  # DuckDB's default is most of the machine, which a model may be using


@contextmanager
def transaction(path: Path) -> Iterator[Database]:
    """All that the block writes is kept, or none of it, however the process ends."""
    if path.is_file() and not path.stat().st_size:  # as mktemp leaves it; DuckDB refuses an empty file
        path.unlink()
    new = not path.exists()
    with (
        scratch_folder(Path(tempfile.gettempdir())) as spill,
        duckdb.connect(config={**_CONFIG, "memory_limit": _MEMORY, "temp_directory": str(spill)}) as db,
    ):
        db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        _attach(db, path, new)
        try:
            db.begin()
            _define(db, path)
            yield db
            db.commit()
        except BaseException as error:
            if new:
                db.close()
                path.unlink(missing_ok=True)
                path.with_name(f"{path.name}.wal").unlink(missing_ok=True)
            if isinstance(error, RuntimeError) and "interrupted" in str(error):  # Ctrl-C inside a query
                raise KeyboardInterrupt from error
            raise


def literal(text: object) -> str:
    """A string in SQL, for the places that take no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".!")


def _attach(db: Database, path: Path, new: bool) -> None:
    # With the type given, DuckDB doesn't take a SQLite or CSV file as a hint to load a reader for it.
    options = "TYPE duckdb" + (f", STORAGE_VERSION {literal(_STORAGE)}" if new else "")
    try:
        db.execute(f"ATTACH {literal(path)} AS workbench_export ({options}); USE workbench_export")
    except duckdb.Error as error:
        if isinstance(error, duckdb.ResourceInUseException) or re.search(
            "set lock|another process", str(error)
        ):
            holder = "".join(f" ({pid})" for pid in re.findall(r"PID \d+", str(error))[:1])
            raise WorkbenchError(
                f"{path} is locked: another program has it open{holder}.",
                "Close it there, in a notebook or DuckDB shell perhaps, or export to another file.",
            ) from error
        if "not a valid DuckDB" in str(error):
            raise WorkbenchError(
                f"{path} is not a DuckDB file, and was left as it is.", "Export to another file."
            ) from error
        raise


def _define(db: Database, path: Path) -> None:
    _refuse_foreign_tables(db, path)
    for table in TABLES:
        columns = {name: f'"{name}" {kind}' for name, kind in table.types.items()}
        db.execute(f"CREATE TABLE IF NOT EXISTS {table.name} ({', '.join(columns.values())})")
        present = {name.lower() for name in db.table(table.name).columns}
        for name, definition in columns.items():
            if name not in present:
                db.execute(f"ALTER TABLE {table.name} ADD COLUMN {definition}")
        db.execute(f"COMMENT ON TABLE {table.name} IS {_comment(table.meaning)}")
    for view in VIEWS:
        db.execute(f"CREATE OR REPLACE VIEW {view.name} AS {view.sql}")
        db.execute(f"COMMENT ON VIEW {view.name} IS {_comment(view.meaning)}")


def _refuse_foreign_tables(db: Database, path: Path) -> None:
    names = [table.name for table in TABLES] + [view.name for view in VIEWS]
    for kind in ("table", "view"):
        sql = f"""
            SELECT {kind}_name FROM duckdb_{kind}s()
            WHERE database_name = current_database() AND schema_name = 'main'
                AND list_contains(?, lower({kind}_name)) AND NOT starts_with(coalesce(comment, ''), ?)
        """
        for (name,) in db.execute(sql, [names, _OURS]).fetchall():
            raise WorkbenchError(
                f"{path} has a {kind} called {name} that no export made, and was left as it is.",
                f"Rename it with `ALTER {kind.upper()} {name} RENAME TO my_{name}`, or use another file.",
            )


def _comment(meaning: str) -> str:
    return literal(f"{_OURS}. One row is {meaning}.")
