"""Only the journal's own package, and the export, know its tables."""

import ast
import re
from pathlib import Path

import pytest

import workbench

ROOT = Path(workbench.__file__).parent
OWNERS = ("journal/", "export/")
OTHER_DATABASES = ("models/", "files/")  # the caches, and DuckDB as a reader of users' files
SQL = re.compile(r"\bSELECT\b.+\bFROM\b|\b(INSERT|REPLACE) INTO\b|\bDELETE FROM\b|\bUPDATE \w+ SET\b", re.S)
RAW_METHODS = {"rows", "column", "value", "tally", "put", "delete", "copy"}


def raw_queries(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(str(text)) if SQL.search(text):
                yield node.lineno
            case ast.Call(ast.Attribute(receiver, method)) if method in RAW_METHODS:
                if re.search(r"(journal|\bold|\bnew)$", ast.unparse(receiver)):
                    yield node.lineno


@pytest.mark.parametrize("source", ['"SELECT id FROM turns"', "run.journal.put(table, rows)"])
def test_the_scan_finds_sql_and_raw_methods(source):
    assert list(raw_queries(source)) == [1]


def test_other_packages_use_named_queries():
    names = [path.relative_to(ROOT).as_posix() for path in ROOT.rglob("*.py")]
    others = [name for name in names if not name.startswith(OWNERS + OTHER_DATABASES)]
    assert "engine/grade.py" in others
    assert [(name, line) for name in others for line in raw_queries((ROOT / name).read_text("utf-8"))] == []
