"""Exporting into a DuckDB file that may hold things worth keeping."""

import os
import shutil
import signal
import subprocess
import sys
import threading

import duckdb
import pytest

from workbench.analysis import summary
from workbench.analysis.summary import summarise_each
from workbench.export.database import transaction
from workbench.export.schema import TABLES
from workbench.export.write import export_runs
from workbench.workspace import Workspace


@pytest.fixture
def file(bench):
    """The default file, with two runs in it."""
    assert bench("export", "flawed", "oracle").code == 0
    return bench.home / "results" / "workbench.duckdb"


def sql(path, query):
    with duckdb.connect(path) as db:
        return db.execute(query).fetchall()


def contents(path, where="true"):
    with duckdb.connect(path) as db:
        return {table.name: db.sql(f"FROM {table.name} WHERE {where}").fetchall() for table in TABLES}


def test_without_arguments_every_run_goes_to_results(bench):
    report = bench("export", "--json").json
    assert report["runs"] == ["flawed", "oracle", "poisoned", "study-ce-only", "study-raw"]
    assert report["path"] == str(bench.home / "results" / "workbench.duckdb")
    assert report["tables"] == {name: len(rows) for name, rows in contents(report["path"]).items()}


def test_exporting_again_replaces_those_runs_and_nothing_else(bench, file):
    sql(
        file,
        """CREATE TABLE notes AS SELECT 'flawed' AS run; CREATE VIEW mine AS SELECT count(*) FROM answers;
        CREATE SCHEMA other; CREATE TABLE other.runs AS SELECT 'flawed' AS run;
        ALTER TABLE runs ADD COLUMN remark VARCHAR; UPDATE runs SET remark = 'Checked.';
        CREATE UNIQUE INDEX one_answer ON answers (run, question_id)""",
    )
    before = contents(file, "run = 'oracle'")
    shutil.rmtree(bench.home / "runs" / "oracle")
    bench.sql("flawed", "UPDATE answers SET answer = 'Changed'")
    assert bench("export", "flawed", "runs/flawed/", "--json").json["kept"] == ["oracle"]
    assert contents(file, "run = 'oracle'") == before
    assert sql(file, "SELECT answer FROM answers WHERE run = 'flawed'") == [("Changed",)] * 3
    assert sql(file, "FROM notes, mine, other.runs") == [("flawed", 6, "flawed")]


def test_an_older_export_gains_what_it_lacks(bench, file):
    sql(file, "ALTER TABLE memories DROP COLUMN lane; ALTER TABLE questions DROP gold; DROP TABLE facts")
    assert bench("export", "flawed").code == 0
    assert sql(file, "SELECT run, count(gold) FROM results GROUP BY run ORDER BY run") == [
        ("flawed", 6),
        ("oracle", 0),
    ]
    assert sql(file, "SELECT DISTINCT lane FROM memories ORDER BY lane") == [("fact",), ("summary",)]
    assert sql(file, "SELECT count(*) FROM facts") == [(2,)]


@pytest.mark.parametrize(
    "thing", ["TABLE runs", "TABLE Answers", "VIEW grades", "VIEW flips", "TABLE results"]
)
def test_someone_elses_table_of_the_same_name_is_refused(bench, thing):
    path, name = bench.home / "mine.duckdb", thing.split()[1]
    sql(path, f"CREATE {thing} AS SELECT 'flawed' AS run")
    result = bench("export", "flawed", "--duckdb", path)
    assert result.code == 2 and f"{thing.split()[0].lower()} called {name}" in result.err
    assert (sql(path, "SHOW TABLES"), sql(path, f"FROM {name}")) == ([(name,)], [("flawed",)])


def test_a_file_that_is_not_duckdb_is_left_alone(bench):
    (bench.home / "notes.csv").write_text("a,b\n1,2\n")
    for path in (bench.home / "notes.csv", bench.journal("oracle")):
        before = path.read_bytes()
        result = bench("export", "flawed", "--duckdb", path)
        assert result.code == 2 and "is not a DuckDB file" in result.err
        assert path.read_bytes() == before


def test_a_locked_file_is_named(bench, file):
    hold = "import duckdb, sys; db = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, file], **pipes) as holder:
        holder.stdout.readline()
        result = bench("export")
        holder.communicate(b"\n")
    assert result.code == 2 and "is locked" in result.err and f"PID {holder.pid}" in result.err
    with duckdb.connect(file):  # as in a notebook that calls the export itself
        assert "is locked" in bench("export").err


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE llm_calls",
        "UPDATE memories SET tags = '[oops'",
        "UPDATE memories SET time = 'soon'",
        "UPDATE memories SET text = CAST(x'ff' AS TEXT)",
        "UPDATE retrievals SET candidates = '[{}]'",
        "DELETE FROM run WHERE key = 'settings'",
        None,
    ],
)
def test_a_damaged_journal_changes_nothing(bench, file, damage):
    before = contents(file)
    if damage:
        bench.sql("flawed", damage)
    else:
        bench.journal("flawed").write_bytes(bench.journal("flawed").read_bytes()[:20_000])
    result = bench("export", "oracle", "flawed")
    assert result.code == 2 and f"{bench.journal('flawed')} is damaged" in result.err
    assert contents(file) == before


def test_each_run_is_summarised_once(bench, file, monkeypatch):
    read, summarise = [], summary.Summary
    monkeypatch.setattr(
        summary, "Summary", lambda **fields: read.append(fields["name"]) or summarise(**fields)
    )
    assert bench("export", "--json").json["runs"] == read


def test_an_interrupted_first_export_leaves_no_file(bench):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export_runs(
            summarise_each(Workspace(bench.home).all_runs())[0],
            bench.home / "new" / "a.duckdb",
            on_run=interrupt,
        )
    assert list((bench.home / "new").iterdir()) == []


def test_ctrl_c_inside_a_query_is_an_interruption(tmp_path):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), transaction(tmp_path / "a.duckdb") as db:
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        for _ in range(100):  # DuckDB may not look for a signal until a query ends, so none is endless
            db.execute("CREATE OR REPLACE TABLE slow AS SELECT sum(hash(n)) FROM range(100000000) numbers(n)")
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("mishap", "code"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))", 1),
    ],
    ids=["kill", "full disk"],
)
def test_a_mishap_halfway_leaves_the_old_rows(bench, file, mishap, code):
    script = f"""
import os, pathlib, resource, signal, sys
from workbench.export.write import export_runs
from workbench.workspace import Workspace
from workbench.analysis.summary import summarise_each
export_runs(summarise_each(Workspace.locate().all_runs())[0], pathlib.Path(sys.argv[1]),
            on_run=lambda name: name == "study-raw" and {mishap})
"""
    before = contents(file)
    ended = subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True)
    assert ended.returncode == code
    assert code < 0 or "free space" in ended.stderr.splitlines()[-1]
    assert contents(file) == before


@pytest.mark.parametrize("name", ["runs.duckdb", "md:it's [a] ü.csv", ":memory:"])
def test_any_name_is_just_a_file_and_an_empty_one_is_filled(bench, monkeypatch, name):
    monkeypatch.chdir(bench.home)
    (bench.home / name).touch()
    assert bench("export", "oracle", "--duckdb", name).code == 0
    assert sql((bench.home / name).rename("moved.duckdb"), "SELECT run FROM runs") == [("oracle",)]


def test_extensions_are_never_fetched(tmp_path):
    with transaction(tmp_path / "a.duckdb") as db:
        settings = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
        assert db.sql(settings).fetchall() == [("false",)] * 2


def test_bad_usage_is_explained(bench):
    for arguments, message in [
        (["nothing"], "no run called"),
        (["--csv", "a", "--jsonl", "b"], "--csv and --jsonl"),
        (["--duckdb", bench.home], "is a folder"),
        (["--csv", bench.journal("flawed")], "is a file"),
        (["--duckdb", bench.journal("flawed") / "a.duckdb"], "failed"),
        (["--home", bench.home / "empty"], "no runs"),
    ]:
        result = bench("export", *arguments)
        assert result.code == 2 and message in result.err
    assert not (bench.home / "results").exists()
