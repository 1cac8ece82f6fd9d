"""Under --max-turns, no question is scored as a miss for evidence that was never fed."""

import json

import duckdb
import pytest

from tests.support.bench import conversation

FACTS = [f"Ana bought {number} stamps." for number in range(1, 13)]


def asking(*evidence):
    return [
        {"id": f"q{n}", "question": f"Which number is {n}?", "answer": "Some", "evidence": turns.split()}
        for n, turns in enumerate(evidence, 1)
    ]


def run(bench, talk, *arguments, strategy="bm25", name="r"):
    result = bench.run(
        name, *arguments, "--grader=rules", "--json", dataset=bench.dataset(talk), strategy=strategy
    )
    assert result.code == 0, result.err
    return result.json


def asked(bench, name="r"):
    return [key.partition("/")[2] for (key,) in bench.sql(name, "SELECT id FROM questions")]


@pytest.mark.parametrize(
    ("strategy", "feed", "turns"),
    [
        ("bm25", "transcript", 4),
        ("bm25", "facts", 2),
        ("ce-only", "dialogue", 2),
        ("oracle", "transcript", 4),
        ("no-memory", "facts", 2),
    ],
)
def test_only_questions_whose_evidence_was_fed_are_asked(bench, strategy, feed, turns):
    talk = conversation("c", FACTS, asking("t1", "t2 t4", "t4 t5", "t9", ""))
    shown = run(bench, talk, "--feed", feed, "--max-turns", turns, strategy=strategy)
    assert asked(bench) == ["q1", "q2"]
    assert (shown["unfed"], shown["partial_score"]) == (3, False)
    assert any(warning.startswith("Not asked: 3 questions") for warning in shown["warnings"])


def test_a_limit_that_keeps_nothing_back_changes_nothing(bench):
    shown = run(bench, conversation("c", FACTS, asking("t12", "")), "--max-turns", 12)
    assert (asked(bench), shown["unfed"], shown["partial_score"]) == (["q1", "q2"], 0, False)


def test_a_limit_that_leaves_no_question_gives_no_score(bench):
    shown = run(bench, conversation("c", FACTS, asking("t12")), "--max-turns", 1)
    assert (shown["status"], shown["unfed"], shown["graders"]["rules"]["accuracy"]) == ("complete", 1, None)


def test_what_the_sheet_itself_leaves_out_is_still_a_miss(bench):
    talk = conversation("c", FACTS, asking("t2", "t11"))
    talk["facts"] = [fact for fact in talk["facts"] if fact["sources"] not in (["t2"], ["t11"])]
    run(bench, talk, "--feed=facts", "--max-turns", 1)
    assert asked(bench) == ["q1"]


@pytest.mark.parametrize("sheets", ["dataset", "model"])
def test_the_draw_is_among_those_that_were_fed(bench, sheets):
    talk = conversation("c", FACTS, asking(*(f"t{n}" for n in range(1, 13))))
    flags = ("--feed=facts", f"--set=sheets={sheets}", "--max-turns", 2, "--max-questions", 3)
    shown = run(bench, talk, *flags)
    assert len(asked(bench)) == 3 and set(asked(bench)) < {"q1", "q2", "q3", "q4"}
    assert (shown["unfed"], shown["answered"], shown["progress"]["answer"]["total"]) == (8, 3, 3)


def test_a_reexam_recall_and_errata_go_by_the_same_questions(bench):
    run(bench, conversation("c", FACTS, asking("t1", "t9")), "--max-turns", 4, "--learn-only")
    (recalled,) = bench("recall", "--run", "r", "-k", 5, "--json").json
    assert (recalled["questions"], recalled["left_out"]["unfed"]) == (1, 1)
    assert bench("reexam", "r", "--name", "again", "--json").json["unfed"] == 1
    (errata := bench.home / "errata.json").write_text(json.dumps([{"id": "c/q1", "exclude": True}]))
    assert bench("regrade", "again", "--errata", errata).code == 0
    assert asked(bench, "again") == ["q1"]


def test_the_earliest_turns_are_fed_whatever_the_files_order(bench):
    talk = conversation("c", FACTS, asking("t1"))
    for number, turn in enumerate(talk["turns"]):
        turn["session"] = turn["channel"] = "ab"[number % 2]
    talk["turns"].sort(key=lambda turn: turn["channel"])
    run(bench, talk, "--max-turns", 4)
    assert bench.sql("r", "SELECT sources ->> 0 FROM memories") == [("t1",), ("t2",), ("t3",), ("t4",)]


@pytest.mark.parametrize("lacking", ["evidence", "sources"])
def test_without_evidence_the_score_is_marked_wherever_it_is_shown(bench, lacking):
    talk = conversation("c", FACTS, asking("t1", "t9"))
    for each in (*talk["questions"], *talk["facts"]):
        each.pop(lacking, None)
    shown = run(bench, talk, "--feed=facts", "--max-turns", 1)
    assert (shown["questions"], shown["unfed"], shown["partial_score"]) == (2, 0, True)
    assert bench("reexam", "r", "--name", "again", "--json").json["partial_score"]
    for command in (("list",), ("show", "r"), ("compare", "r", "again")):
        assert "partial score" in " ".join(bench(*command).out.lower().split())
    assert bench("report", "r", "--out", bench.home / "r.html").code == 0
    assert "r (partial score)" in (bench.home / "r.html").read_text()
    assert bench("export", "--duckdb", bench.home / "x.duckdb").code == 0
    with duckdb.connect(bench.home / "x.duckdb") as db:
        assert db.sql("SELECT DISTINCT partial_score FROM accuracy").fetchall() == [(True,)]


def test_an_exam_that_mostly_names_no_evidence_is_asked_whole(bench):
    shown = run(bench, conversation("c", FACTS, asking("t9", "", "")), "--max-turns", 4)
    assert (shown["questions"], shown["partial_score"]) == (3, True)
