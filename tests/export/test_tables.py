"""What an export holds."""

import json
import re
from datetime import datetime
from pathlib import Path

import duckdb
import pytest

from workbench.analysis.misses import diagnose
from workbench.analysis.summary import summarise_each
from workbench.export.write import export_runs
from workbench.journal.journal import read_journal, write_journal
from workbench.journal.status import Status, owning, set_status
from workbench.workspace import Workspace

MANUAL = (Path(__file__).parents[2] / "docs" / "export.md").read_text()
MODEL = "ollama:scripted"
CONTRACT = {
    "runs": {"settings": "JSON", "warnings": "VARCHAR[]", "created_at": "TIMESTAMP WITH TIME ZONE"},
    "questions": {"question_id": "VARCHAR", "answerable": "BOOLEAN", "evidence": "VARCHAR[]"},
    "answers": {"question_id": "VARCHAR", "answer": "VARCHAR", "status": "VARCHAR"},
    "grades": {"question_id": "VARCHAR", "grader": "VARCHAR", "verdict": "VARCHAR"},
    "retrievals": {"shown": "BOOLEAN"},
    "dialogue_turns": {"time": "TIMESTAMP"},
    "memories": {"text": "VARCHAR", "lane": "VARCHAR", "tier": "VARCHAR", "score": "DOUBLE"},
    "memory_events": {"time": "TIMESTAMP"},
    "llm_calls": {"prompt_tokens": "BIGINT", "cached": "BOOLEAN"},
}


@pytest.fixture(scope="module")
def db(built_runs, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "all.duckdb"
    export_runs(summarise_each(Workspace(built_runs.parent).all_runs())[0], path)
    with duckdb.connect(path.rename(path.with_name("renamed.duckdb")), read_only=True) as db:
        yield db


def select(db, sql, *parameters):
    cursor = db.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def exported(bench, *runs):
    result = bench("export", *runs, "--json")
    assert result.code == 0, result.err
    return duckdb.connect(result.json["path"], read_only=True)


@pytest.mark.parametrize("table", CONTRACT)
def test_the_promised_columns_have_their_types(db, table):
    types = {row["column_name"]: row["column_type"] for row in select(db, f"DESCRIBE {table}")}
    assert types.items() >= ({"run": "VARCHAR"} | CONTRACT[table]).items()


def test_no_row_of_a_journal_is_lost(db, bench):
    names = ["questions", "answers", "grades", "dialogue_turns", "memories", "memory_events", "llm_calls"]
    for table, source in [*zip(names, names, strict=True), ("queries", "retrievals")]:
        [(count,)] = bench.sql("study-ce-only", f"SELECT count(*) FROM {source}")
        assert len(select(db, f"FROM {table} WHERE run = 'study-ce-only'")) == count > 0


def test_pages_and_batches_leave_no_seam(db, bench, monkeypatch):
    monkeypatch.setattr("workbench.export.rows._PAGE", 3)
    monkeypatch.setattr("workbench.export.write._BATCH_CHARACTERS", 20_000)
    with exported(bench, "study-ce-only") as small:
        for table in ("retrievals", "llm_calls"):
            assert select(small, f"FROM {table}") == select(db, f"FROM {table} WHERE run = 'study-ce-only'")


def test_a_run_says_how_it_was_made(db, bench):
    (run,), shown = select(db, "FROM runs WHERE run = 'flawed'"), bench.show("flawed")
    assert (run["status"], run["questions"], run["answered"], run["errors"]) == ("incomplete", 3, 2, 1)
    assert json.loads(run["settings"]) == shown["settings"]
    assert run["warnings"] == shown["warnings"] != []
    assert run["model_digests"][MODEL] == shown["models"][MODEL]["digest"]
    assert run["dataset_sha256"] == shown["dataset"]["sha256"]
    assert run["created_at"] == datetime.fromisoformat(shown["created"])


def test_an_error_has_a_row_but_no_answer_and_no_grade(db):
    (error,) = select(db, "FROM answers WHERE run = 'flawed' AND status = 'error'")
    assert error["answer"] is None and error["error"].startswith("empty")
    assert not select(db, "FROM grades WHERE run = 'flawed' AND question_id = ?", error["question_id"])


def test_retrievals_hold_every_candidate_and_what_was_shown(db, bench):
    for step, shown, candidates in bench.sql(
        "study-ce-only", "SELECT step, shown, candidates FROM retrievals"
    ):
        rows = select(db, "FROM retrievals WHERE run = 'study-ce-only' AND step = ?", step)
        ranked = [(c["id"], c["score"]) for c in json.loads(candidates)]
        assert [(row["memory_id"], row["rank_score"]) for row in rows] == ranked
        seen = {row["position"]: (row["text"], row["score"]) for row in rows if row["shown"]}
        assert seen == {n: (m["text"], m["score"]) for n, m in enumerate(json.loads(shown), 1)}
        assert all(row["score"] is None for row in rows if not row["shown"])
        ranks = [row["rank"] for row in rows if row["lane"] == "fact"]
        assert ranks == list(range(1, len(ranks) + 1))


def test_what_the_oracle_shows_has_no_rank(db):
    (row,) = select(db, "FROM retrievals WHERE run = 'oracle'")
    assert (row["shown"], row["rank"], row["sources"]) == (True, None, ["t1"])


def test_misses_carry_their_cause(db, bench):
    with read_journal(bench.journal("study-ce-only")) as journal:
        causes = diagnose(journal, "rules")
    sql = "FROM grades WHERE run = 'study-ce-only' AND grader = 'rules' AND cause IS NOT NULL"
    assert {row["question_id"]: row["cause"] for row in select(db, sql)} == causes != {}


def test_poison_can_be_counted_as_show_counts_it(db, bench):
    funnel = bench.show("poisoned")["poison"]
    sql = """
        SELECT (SELECT count(step) FROM poison) AS injected,
            (SELECT count(DISTINCT poison_id) FROM memories WHERE tier != 'archived') AS surviving,
            count(poison_exposed) AS targeted, countif(poison_exposed) AS exposed,
            countif(poison_adopted) AS adopted FROM answers
    """
    (counts,) = select(db, sql)
    assert counts.items() <= funnel.items() and counts["exposed"] > 0
    assert [json.loads(run["poison"]) for run in select(db, "FROM runs WHERE poison NOT NULL")] == [funnel]


def test_contamination_and_corrections_go_with_the_scores(bench):
    bench.sql("flawed", "INSERT OR REPLACE INTO run VALUES ('contaminated', 'true')")
    bench.sql("flawed", "INSERT OR REPLACE INTO run VALUES ('leaks', '{\"questions\": 1}')")
    bench.sql("flawed", "INSERT INTO corrections (question_id, change, gold) VALUES ('q', 'answer', 'Kale')")
    bench.sql("flawed", "INSERT INTO corrected_grades VALUES ('q', 'rules', 'wrong', '', NULL, NULL, NULL)")
    with exported(bench, "flawed", "oracle") as db:
        flags = db.sql("SELECT run, contaminated FROM accuracy WHERE grader = 'rules'").fetchall()
        assert dict(flags) == {"flawed": True, "oracle": False}
        corrected = db.sql("SELECT gold, verdict FROM corrections JOIN corrected_grades USING (question_id)")
        assert corrected.fetchall() == [("Kale", "wrong")]


@pytest.mark.parametrize("run", ["study-ce-only", "flawed"])
def test_the_views_score_as_show_does(db, bench, run):
    for grader, card in bench.show(run)["graders"].items():
        where = "WHERE run = ? AND grader = ?"
        (total,) = select(db, f"FROM accuracy {where}", run, grader)
        rows = {row["category"]: row for row in select(db, f"FROM accuracy_by_category {where}", run, grader)}
        assert rows.keys() == card["categories"].keys()
        for row, score in [(total, card), *((rows[name], card["categories"][name]) for name in rows)]:
            for key in ("correct", "partial", "wrong", "ungraded", "errors", "pending", "accuracy"):
                assert row[key] == score[key]
            assert [row["low"], row["high"]] == pytest.approx(score["interval"] or [None, None], abs=1e-12)


def test_flips_need_the_same_question_and_a_verdict_on_both_sides(bench):
    fine, broken, odd = (id for (id,) in bench.sql("flawed", "SELECT id FROM questions ORDER BY rowid"))
    bench.sql("flawed", "UPDATE grades SET verdict = 'partial' WHERE verdict IS NOT NULL")
    bench.sql("oracle", "UPDATE answers SET status = 'answered', answer = 'Yes'")
    bench.sql("oracle", "UPDATE grades SET verdict = 'correct'")
    bench.sql("oracle", "INSERT INTO grades VALUES (?, 'rules', 1, 'correct', '', NULL, NULL, NULL)", broken)
    bench.sql("oracle", "UPDATE questions SET text = 'Of another dataset?' WHERE id = ?", fine)
    with exported(bench, "flawed", "oracle") as db:
        flips = db.execute("SELECT run, other_run, grader, question_id FROM flips").fetchall()
    assert flips == [("oracle", "flawed", "rules", odd)]


def test_later_passes_leave_the_score_alone_and_later_graders_get_one(bench):
    copy = "INSERT INTO grades SELECT question_id, ?, ?, ?, '', NULL, NULL, NULL FROM answers"
    copy += " WHERE error IS NULL"
    bench.sql("flawed", "UPDATE grades SET verdict = 'wrong'")
    bench.sql("flawed", copy, "rules", 2, "correct")
    bench.sql("flawed", f"{copy} LIMIT 1", "human", 1, "partial")
    with exported(bench, "flawed") as db:
        scores = {
            row[0]: row[1:] for row in db.sql("SELECT grader, correct, graded FROM accuracy").fetchall()
        }
        assert (scores["rules"], scores["human"]) == ((0, 2), (0, 1))
        assert (
            db.sql("SELECT verdict, cause FROM grades WHERE pass = 2").fetchall() == [("correct", None)] * 2
        )


def test_a_run_in_progress_gives_what_it_has_committed(bench):
    folder = Workspace(bench.home).existing_run("flawed")
    bench.sql("flawed", "DELETE FROM answers")
    bench.sql("flawed", "DELETE FROM grades")
    with owning(folder), write_journal(folder.journal) as journal:
        set_status(journal, Status.RUNNING)
        with journal.atomic():
            journal.put("answers", [{"question_id": "half done", "status": "answered"}])
            result = bench("export", "flawed", "--json")
    assert result.code == 0 and "flawed is running" in result.err
    assert result.json["tables"]["answers"] == 0
    with duckdb.connect(result.json["path"]) as db:
        assert db.sql("SELECT DISTINCT pending, accuracy FROM accuracy").fetchall() == [(3, None)]


@pytest.mark.parametrize("query", re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL), ids=lambda q: q[3:40])
def test_each_example_query_finds_something(db, query):
    assert select(db, query)


def test_the_manual_names_every_table_and_view(db):
    assert [row["name"] for row in select(db, "SHOW TABLES") if f"| `{row['name']}` |" not in MANUAL] == []
