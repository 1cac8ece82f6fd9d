"""The formats that keep a table in a file. Each can be read back, so an export can keep other runs' rows."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

from workbench.export.database import Database, literal
from workbench.export.schema import TEXT, TEXT_MAP, TEXTS

Types = Mapping[str, str]  # by column

_LONGEST_LINE = 2**24


class ExportFormat(ABC):
    @abstractmethod
    def write(self, relation: str, types: Types, path: Path) -> str:
        """The statement that writes a table or view."""

    @abstractmethod
    def scan(self, path: Path) -> str:
        """The table function that reads a file."""

    def header(self, db: Database, path: Path) -> list[str]:
        return db.sql(f"FROM {self.scan(path)}").columns

    def restore(self, column: str, kind: str) -> str:
        """The expression that gives a scanned column its value and type again."""
        return f'"{column}"::{kind}'


class Parquet(ExportFormat):
    def write(self, relation: str, types: Types, path: Path) -> str:
        options = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES '64MB'"
        return f"COPY {relation} TO {literal(path)} ({options})"

    def scan(self, path: Path) -> str:
        return f"read_parquet({_exactly(path)})"


class JsonLinesFormat(ExportFormat):
    def write(self, relation: str, types: Types, path: Path) -> str:
        return f"COPY {relation} TO {literal(path)} (FORMAT json)"

    def scan(self, path: Path) -> str:
        # Left to itself, DuckDB would take text that looks like a date for one.
        return f"read_ndjson_objects({_exactly(path)})"

    def header(self, db: Database, path: Path) -> list[str]:
        first = db.execute(f"SELECT json_keys(json) FROM {self.scan(path)} LIMIT 1").fetchone()
        return first[0] if first else ["run"]

    def restore(self, column: str, kind: str) -> str:
        value = f"(json ->> {literal(column)})"
        return f"{value}::JSON::{kind}" if kind in (TEXTS, TEXT_MAP) else f"{value}::{kind}"


class Csv(ExportFormat):
    """For spreadsheets. Text that one might run as a formula gets an apostrophe in front."""

    # So does text that begins with an apostrophe, which makes the step reversible.
    _RISKY = literal(r"^(?:['\t\r\n]|[\s\pZ\pC]*[-=+@\x{ff0d}\x{ff1d}\x{ff0b}\x{ff20}])")

    def write(self, relation: str, types: Types, path: Path) -> str:
        # Excel reads UTF-8 only after a byte order mark, so one goes in front of the first column's name.
        names = {column: column for column in types} | {"run": "\ufeffrun"}
        cells = [f'{self._cell(column, kind)} AS "{names[column]}"' for column, kind in types.items()]
        return f"COPY (SELECT {', '.join(cells)} FROM {relation}) TO {literal(path)} (FORMAT csv, HEADER)"

    def scan(self, path: Path) -> str:
        dialect = "header = true, delim = ',', quote = '\"', escape = '\"', skip = 0, comment = ''"
        values = f"all_varchar = true, allow_quoted_nulls = false, max_line_size = {_LONGEST_LINE}"
        return f"read_csv({_exactly(path)}, {dialect}, {values}, buffer_size = {2 * _LONGEST_LINE})"

    def restore(self, column: str, kind: str) -> str:
        if kind == TEXT:
            return f"regexp_replace(\"{column}\", '^''', '')"
        return f'"{column}"::JSON::{kind}' if kind in (TEXTS, TEXT_MAP) else super().restore(column, kind)

    def _cell(self, column: str, kind: str) -> str:
        value = f'"{column}"'
        if kind == TEXT:
            return f"CASE WHEN regexp_matches({value}, {self._RISKY}) THEN '''' || {value} ELSE {value} END"
        return f"to_json({value})" if kind in (TEXTS, TEXT_MAP) else value


FORMATS: dict[str, ExportFormat] = {"parquet": Parquet(), "csv": Csv(), "jsonl": JsonLinesFormat()}


def _exactly(path: Path) -> str:
    """Arguments that read this one file, even in a folder called `[old]` or `run=a`."""
    return f"{literal(glob.escape(str(path)))}, hive_partitioning = false"
