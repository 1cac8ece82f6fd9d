"""What an earlier release stored opens whole."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from workbench.journal.journal import FORMAT_VERSION

AS_IT_RAN = ("--conversations", "old-friends", "--max-turns", 2, "--max-questions", 2)


@pytest.fixture
def old(bench):
    bench.journal("old").parent.mkdir(parents=True)
    with closing(sqlite3.connect(bench.journal("old"))) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
    return bench


def test_reading_an_old_journal_changes_nothing_in_it(old):
    before = old.journal("old").read_bytes()
    assert (old.show("old")["answered"], old.show("old")["errors"]) == (1, 1)
    for command in (
        ("memories", "old"),
        ("ask", "old", "Who?"),
        ("export", "--duckdb", old.home / "x.duckdb"),
    ):
        assert old(*command).code == 0
    assert old("reexam", "old", "--name", "again").code == 0
    assert old.journal("old").read_bytes() == before


def test_an_old_run_resumes_to_what_a_new_one_gives(old):
    assert old("resume", "old").code == 0
    assert old.sql("old", "PRAGMA user_version") == [(FORMAT_VERSION,)]
    old.run("new", *AS_IT_RAN, "--grader", "ollama:scripted", "--set", "chat.attempts=1")
    assert old.results("old") == old.results("new")
    differences = old("compare", "old", "new", "--json").json["differences"]
    assert [each["key"] for each in differences if not each["key"].startswith("version of")] == []
