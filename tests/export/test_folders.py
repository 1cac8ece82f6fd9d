"""Parquet, CSV and JSON Lines."""

import codecs
import csv
import json
import shutil

import duckdb
import pytest
from filelock import FileLock

FORMULAS = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "\n=1", "  =1", "\u200b=1", "\uff1d1", "'=1"]
TEXTS = ["", " ", "a=1", "007", "2024-01-01", "null", 'say "hi",\r\nZoë 🌱', "#x\\", "a\0b", "x" * 3_000_000]
each_format = pytest.mark.parametrize("format", ["parquet", "csv", "jsonl"])


@pytest.fixture
def bench(bench):
    for text in FORMULAS + TEXTS:
        bench.sql(
            "flawed", "INSERT INTO facts VALUES ('ana', 'odd', ?, ?, NULL)", text, json.dumps([text[:20]])
        )
    bench.sql("flawed", "UPDATE memories SET score = -0.25")
    return bench


def read_csv(path):
    csv.field_size_limit(2**24)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_csv_is_safe_in_a_spreadsheet(bench):
    out = bench.home / "out"
    assert bench("export", "flawed", "--csv", out).code == 0
    assert all(data.startswith(codecs.BOM_UTF8 + b"run,") for data in files(out).values())
    facts = [row for row in read_csv(out / "facts.csv") if row["about"] == "odd"]
    assert [row["text"] for row in facts] == [f"'{text}" for text in FORMULAS] + TEXTS
    assert [json.loads(row["sources"]) for row in facts] == [[text[:20]] for text in FORMULAS + TEXTS]
    assert {row["score"] for row in read_csv(out / "memories.csv")} == {"-0.25"}
    assert [row["errors"] for row in read_csv(out / "accuracy.csv")] == ["1", "1"]


def test_json_lines_keep_text_and_structure(bench):
    assert bench("export", "flawed", "--jsonl", bench.home / "out").code == 0
    tables = {
        name: list(map(json.loads, data.splitlines())) for name, data in files(bench.home / "out").items()
    }
    assert [row["text"] for row in tables["facts.jsonl"] if row["about"] == "odd"] == FORMULAS + TEXTS
    assert tables["runs.jsonl"][0]["settings"] == bench.show("flawed")["settings"]
    question = tables["questions.jsonl"][0]
    assert question["evidence"] == ["t1"] and question["answerable"] is True


def test_parquet_holds_what_duckdb_does(bench):
    bench("export", "flawed", "--parquet", bench.home / "out")
    report = bench("export", "flawed", "--json").json
    with duckdb.connect(report["path"]) as db:
        for name in report["tables"]:
            file, table = db.read_parquet(str(bench.home / "out" / f"{name}.parquet")), db.table(name)
            assert (file.columns, file.types) == (table.columns, table.types)
            assert name == "runs" or file.fetchall() == table.fetchall()


@each_format
def test_exporting_again_keeps_other_runs_to_the_byte(bench, format):
    out = bench.home / "run=it's [old]*"
    bench("export", "flawed", "study-ce-only", "oracle", f"--{format}", out)
    (out / "notes.txt").write_text("Mine.")
    before = files(out)
    shutil.rmtree(bench.home / "runs" / "flawed")
    report = bench("export", "oracle", f"--{format}", out, "--json").json
    assert (report["kept"], report["tables"]["runs"]) == (["flawed", "study-ce-only"], 3)
    after = files(out)
    assert after.keys() == before.keys()
    assert [name for name in after if after[name] != before[name]] == [f"runs.{format}"]  # for exported_at


@each_format
def test_empty_tables_can_be_added_to(bench, format):
    first = bench("export", "oracle", f"--{format}", bench.home / "out", "--json").json
    second = bench("export", "flawed", f"--{format}", bench.home / "out", "--json").json
    assert first["tables"]["memories"] == 0 < second["tables"]["memories"]


def test_an_older_export_gains_columns(bench):
    (bench.home / "answers.csv").write_text("run,question_id,answer\nold,q1,007\n")
    assert bench("export", "oracle", "--csv", bench.home).code == 0
    old, *new = read_csv(bench.home / "answers.csv")
    assert (old["run"], old["answer"], old["status"], len(new)) == ("old", "007", "", 3)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("questions.csv", b"question,answer\nWhen?,Today\n"),
        ("accuracy.csv", b"run,my_remark\noracle,Good\n"),
        ("memories.csv", b"run,time\nold,last Tuesday\n"),
        ("runs.csv", b"\xff\xfe\xfa"),
        ("runs.jsonl", b'{"model": "mine"}\n'),
        ("runs.jsonl", b"[1]\n"),
        ("runs.jsonl", b"Dear diary"),
        ("runs.parquet", b"Not Parquet at all."),
    ],
)
def test_someone_elses_file_is_refused(bench, name, data):
    out = bench.home / "out"
    out.mkdir()
    (out / name).write_bytes(data)
    result = bench("export", "oracle", f"--{name.partition('.')[2]}", out)
    assert result.code == 2 and name in result.err and "left as it is" in result.err
    assert files(out) == {name: data}


def test_a_failed_export_changes_no_file(bench):
    out = bench.home / "out"
    bench("export", "oracle", "--csv", out)
    before = files(out)
    bench.sql("flawed", "DROP TABLE memory_events")
    assert bench("export", "oracle", "flawed", "--csv", out).code == 2
    assert files(out) == before


def test_exports_take_turns_and_clear_what_a_killed_one_left(bench):
    scratch = bench.home / "out" / ".workbench-export"
    (scratch / "draft").mkdir(parents=True)
    (scratch / "draft" / "tables.duckdb").write_text("Half written.")
    with FileLock(scratch / "lock"):
        assert "another export" in bench("export", "oracle", "--csv", scratch.parent).err
    assert bench("export", "oracle", "--csv", scratch.parent).code == 0
    assert not scratch.exists()
