"""Parquet files, read by DuckDB."""

import glob
import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MAGIC = b"PAR1"
_SETTINGS: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}  # nothing is downloaded
_FILE = "read_parquet(?, hive_partitioning = false)"


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def parquet_columns(path: Path) -> list[str]:
    return [name for name, *_ in _query(f"DESCRIBE SELECT * FROM {_FILE}", path)]


def read_parquet(path: Path) -> list[dict[str, Any]]:
    """The rows as a JSON export of them would read: times as text, and NaN as null."""
    rows = _query(f"SELECT to_json(whole_row) FROM {_FILE} AS whole_row", path)
    return [json.loads(row, parse_constant=lambda _: None) for (row,) in rows]


@cache
def _database() -> "DuckDBPyConnection":
    import duckdb  # slow to import, and to connect

    return duckdb.connect(config=_SETTINGS)


def _query(sql: str, path: Path) -> list[tuple[Any, ...]]:
    import duckdb

    try:
        with _database().cursor() as database:
            return database.execute(sql, [glob.escape(str(path.absolute()))]).fetchall()
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise WorkbenchError(
            f"{path} can't be read as Parquet ({reason}).", "Check that it was downloaded whole."
        ) from error
