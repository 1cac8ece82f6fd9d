import re
import threading

import duckdb
import pytest

from tests.support.bench import MODEL, QUICK, conversation
from tests.support.cast import Cast, question_of, user_of
from tests.support.faults import BLANK, SERVER_ERROR
from tests.support.waiting import until
from workbench.analysis.sequential import shuffled
from workbench.analysis.statistics import anytime_p
from workbench.engine import until_clear

ORDER = shuffled([f"{name}/q{n}" for name in ("one", "two") for n in range(35)], 0)
RUNS = ("duel-bm25", "duel-no-memory")


def reader(body):
    """With memories it gets every fourth question of the order right: 5-0 after 20, and 10-0 after 40."""
    knows = "(none)" not in user_of(body) and ORDER.index(id_of(body)) % 4 == 0
    return "leeks" if knows else "turnips"


def id_of(body):
    return re.search(r"\w+/q\d+", question_of(body))[0]


@pytest.fixture
def duel(bench):
    def talk(name):
        asked = [
            {"id": f"q{n}", "question": f"What was sown, {name}/q{n}?", "answer": "leeks", "evidence": ["t1"]}
            for n in range(35)
        ]
        return conversation(name, ["Leeks were sown."], asked)

    dataset = bench.dataset(talk("one"), talk("two"))
    bench.server.respond = Cast(reader=reader)
    flags = ("-s", "no-memory", "--grader", "rules", "--until-clear")
    return bench.run_arguments("duel", *flags, dataset=dataset, strategy="bm25")


def asked(bench, name):
    return {key for (key,) in bench.sql(name, "SELECT question_id FROM answers")}


def assert_stopped_after(bench, count, names=RUNS):
    for name in names:
        run = bench.show(name)
        assert (run["status"], run["questions"], run["answered"]) == ("complete", count, count)
        assert run["stopped_early"] and asked(bench, name) == set(ORDER[:count])


def test_it_stops_at_a_clear_lead_and_everything_says_so(bench, duel):
    result = bench(*duel, "--concurrency", 4)
    assert (result.code, len(bench.server.requests) < 85) == (0, True)
    assert_stopped_after(bench, 40)
    assert "after 40 of 70 questions, once duel-bm25 was clearly the best" in " ".join(result.out.split())
    assert "stopped early" in " ".join(bench("list").out.split())

    comparison = bench("compare", *RUNS, "--json").json
    (pair,) = comparison["pairs"]
    assert (pair["clear"], pair["stopped_early"], pair["p"]) == (True, True, anytime_p(10, 0))
    assert "overstated" in comparison["conclusion"]
    page, file = bench.home / "report.html", bench.home / "all.duckdb"
    assert bench("report", *RUNS, "--out", page).code == 0
    assert all(words in page.read_text() for words in ("overstated", "anytime-valid", "(stopped early)"))
    assert bench("export", "--duckdb", file).code == 0
    with duckdb.connect(file) as db:
        assert db.sql("SELECT DISTINCT questions, pending, stopped_early FROM accuracy").fetchall() == [
            (40, 0, True)
        ]

    calls = len(bench.server.requests)
    assert (bench("resume", *RUNS).code, len(bench.server.requests)) == (0, calls)
    whole = bench("reexam", RUNS[0], "--json").json
    assert (whole["answered"], whole["stopped_early"], whole["settings"]["until_clear"]) == (70, False, False)


def test_without_a_clear_lead_it_asks_everything(bench, duel):
    bench.server.respond = Cast(reader=lambda _: "leeks")
    for run in bench(*duel, "--json").json:
        assert (run["status"], run["answered"], run["stopped_early"]) == ("complete", 70, False)
        assert any("doesn't show that they are equal" in text for text in run["warnings"])


def test_after_a_kill_a_resume_of_either_run_stops_at_the_same_point(bench, duel):
    held, release = threading.Event(), threading.Event()

    def holding(body):
        if "(none)" in user_of(body) and id_of(body) == ORDER[30]:
            held.set()
            release.wait(60)
        return reader(body)

    bench.server.respond = Cast(reader=holding)
    with bench.spawn(*duel) as process:
        try:
            until(held.is_set)
            assert [bench.show(name)["status"] for name in RUNS] == ["running"] * 2
        finally:
            process.kill()
            release.set()
    assert [bench.show(name)["status"] for name in RUNS] == ["stopped"] * 2
    assert bench("resume", RUNS[1]).code == 0
    assert_stopped_after(bench, 40)


def test_a_stop_that_reached_only_one_journal_is_completed(bench, duel, monkeypatch):
    close = until_clear._close

    def interrupted(journal, *rest):
        close(journal, *rest)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(until_clear, "_close", interrupted)
        assert bench(*duel).code == 130
    assert bench("resume", *RUNS).code == 0
    assert_stopped_after(bench, 40)


def test_a_failure_is_no_loss_and_holds_nobody_up(bench, duel):
    failing = ORDER[0:12:4]  # without these three, the lead is 7-0 after 40
    bench.server.respond = Cast(
        reader=lambda body: BLANK if "(none)" in user_of(body) and id_of(body) in failing else reader(body)
    )
    result = bench(*duel, "--set", "chat.attempts=1", "--json")
    ends = [(run["status"], run["questions"], run["errors"]) for run in result.json]
    assert (result.code, ends) == (1, [("complete", 60, 0), ("incomplete", 60, 3)])
    bench.server.respond = Cast(reader=reader)
    assert bench("resume", RUNS[1]).code == 0
    assert_stopped_after(bench, 60)


def test_a_run_that_cannot_go_on_pauses_the_others(bench, duel):
    bench.server.respond = Cast(
        reader=lambda body: SERVER_ERROR if "(none)" in user_of(body) else reader(body)
    )
    result = bench(*duel, "--set", "chat.attempts=1", "--json")
    assert [(run["status"], run["answered"]) for run in result.json] == [("stopped", 20), ("incomplete", 0)]
    assert not any(run["stopped_early"] for run in result.json)

    (folder := bench.journal(RUNS[1]).parent).rename(away := bench.home / "away")
    assert "can't take turns without duel-no-memory" in bench("resume", RUNS[0], "--json").json["reason"]
    away.rename(folder)
    bench.server.respond = Cast(reader=reader)
    assert bench("resume", RUNS[0]).code == 0
    assert_stopped_after(bench, 40)


def test_an_experiment_stops_once_the_best_beside_the_oracle_is_clear(bench, duel):
    path = bench.home / "duel.toml"
    text = 'dataset = "dataset.json"\ngraders = "rules"\nstrategy = ["bm25", "oracle", "no-memory"]'
    path.write_text(text)
    result = bench("run", path, "--model", MODEL, *QUICK, "--until-clear", "--json")
    assert result.code == 0  # although the oracle and bm25 tie
    assert_stopped_after(bench, 40, (*RUNS, "duel-oracle"))
    assert "overstated" in (bench.home / "results/duel/summary.txt").read_text()

    path.write_text(text + '\n[[reexam]]\nof = { strategy = "bm25" }\nbudget = 1')
    runs = bench("resume", "duel", "--json").json["runs"]
    assert [(run["answered"], run["stopped_early"]) for run in runs] == [(40, True)] * 3 + [(70, False)]

    bench.journal("duel-oracle").write_bytes(b"damaged")
    bench.sql("duel-bm25", """UPDATE run SET value = '"stopped"' WHERE key = 'status'""")
    runs = bench("resume", "duel", "--json").json["runs"]
    assert [run["status"] for run in runs] == ["complete", "damaged", "complete", "complete"]


@pytest.mark.parametrize(
    ("flags", "fix"), [((), "another with -s"), (("-s", "raw", "--learn-only"), "Leave out")]
)
def test_it_needs_answers_to_compare(bench, flags, fix):
    refused = bench.run("alone", "--until-clear", *flags)
    assert (refused.code, fix in refused.err) == (2, True)
