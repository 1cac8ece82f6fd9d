import json
import threading
from statistics import mean, stdev

import pytest

from tests.support.cast import Cast
from tests.support.manual import TUTORIAL
from tests.support.systems import Script
from tests.support.waiting import until
from workbench.experiment import runner


def statuses(result):
    return {run["name"].removeprefix("study-"): run["status"] for run in result.json["runs"]}


def test_an_experiment_ends_with_its_comparison_and_repeats_nothing(bench, experiment):
    path = experiment('strategy = ["ce-only", "oracle"]\n[[reexam]]\nstrategy = "tag-cascade"')
    result = bench("run", path, "--json")
    assert result.code == 0
    assert statuses(result) == dict.fromkeys(["ce-only", "oracle", "ce-only-reexam-tag-cascade"], "complete")
    assert bench.show("study-ce-only-reexam-tag-cascade")["reexam_of"] == "study-ce-only"
    (comparison,) = result.json["comparisons"]
    assert len([pair for pair in comparison["pairs"] if pair["grader"] == "rules"]) == 3
    assert "Without the oracle" in comparison["conclusion"]
    out = bench.home / "results" / "study"
    assert json.loads((out / "summary.json").read_text()) == result.json
    assert all("tag-cascade" in (out / name).read_text() for name in ("report.html", "summary.txt"))
    assert "Not adversarial" not in (out / "summary.txt").read_text()
    assert len(bench("list", "--json").json) == 3

    calls = len(bench.server.requests)
    assert [bench("run", path).code, bench("resume", "study").code] == [0, 0]
    assert len(bench.server.requests) == calls


def test_cells_that_differ_only_in_recall_learn_once_to_the_same_results(bench, experiment):
    bench.server.respond = Script()
    text = 'strategy = "emem"\nbudget = [1, 3]\nemem.candidates = {}'
    path = experiment(text.format([1, 2]))
    runs = bench("run", path, "--json").json["runs"]
    first, *others = (run["name"] for run in runs)
    assert [run["reexam_of"] for run in runs] == [None, first, first, first]
    assert bench("run", path, "--name", "alone", "--set", "retrieval.budget=3").code == 0
    alone = bench.results("alone-emem-candidates1")
    assert bench.results(others[1]) == alone != bench.results(first)

    experiment(text.format([3, 1, 2]))  # the new cells come first, and still borrow
    calls = [run["calls"] for run in bench("run", path, "--dry-run", "--json").json["runs"]]
    assert calls[0] == calls[3] > 0
    runs = bench("resume", "study", "--json").json["runs"]
    assert [run["reexam_of"] for run in runs] == [first, None, first, first, first, first]


def test_a_new_cell_does_not_inherit_a_grader_that_was_added_to_another(bench, experiment):
    bench("run", experiment('strategy = "bm25"\ngraders = "rules"'))
    bench("regrade", "study-bm25", "--grader", "ollama:other")
    runs = bench("run", experiment('strategy = "bm25"\ngraders = "rules"\nbudget = [8, 1]'), "--json").json[
        "runs"
    ]
    assert [list(run["graders"]) for run in runs] == [["rules", "ollama:other"], ["rules"]]


@pytest.mark.parametrize(
    "text",
    [
        'strategy = "ce-only"\nbudget = [1, 2]',
        'strategy = "recent.py:Recent"\nbudget = [1, 2]',
        'strategy = "raw"\nchunk_characters = [50, 500]',
    ],
)
def test_cells_learn_apart_where_their_difference_may_shape_the_store(bench, experiment, text):
    (bench.home / "studies" / "recent.py").write_text(TUTORIAL)
    assert [run["reexam_of"] for run in bench("run", experiment(text), "--json").json["runs"]] == [None, None]


def test_it_goes_on_past_a_missing_model_and_resumes_once_that_is_there(bench, experiment):
    path = experiment('strategy = "no-memory"\nmodels = ["ollama:late", "ollama:other"]', without=["model"])
    result = bench("run", path, "--json", "--max-questions", 2)
    assert result.code == 1
    assert statuses(result) == {"no-memory-late": "not started", "no-memory-other": "complete"}
    assert "ollama pull late" in result.json["runs"][0]["reason"]
    assert "study-no-memory-late is missing" in (bench.home / "results/study/report.html").read_text()
    assert bench("experiments", "--json").json["started"][0]["status"] == "incomplete"

    bench.server.models.append("late")
    path.unlink()
    result = bench("resume", "study", "--json")
    assert result.code == 0
    assert [run["answered"] for run in result.json["runs"]] == [2, 2]


def test_it_goes_on_past_a_run_whose_calls_fail(bench, experiment):
    path = experiment('strategy = ["no-memory", "bm25"]')
    bench.server.respond = Cast(reader=lambda body: "" if "(none)" in str(body) else None)
    result = bench("run", path, "--json")
    assert (result.code, statuses(result)) == (1, {"no-memory": "incomplete", "bm25": "complete"})
    bench.server.respond = Cast()
    assert bench("run", path).code == 0


@pytest.mark.parametrize("damage", ["DROP TABLE answers", "DELETE FROM run WHERE key = 'settings'", None])
def test_it_goes_on_past_a_damaged_run_and_leaves_it_as_it_is(bench, experiment, damage):
    bench("run", experiment('strategy = "bm25"\nbudget = [1, 2]'))
    bad = "study-bm25-budget1"  # the other is its reexam
    bench.sql(bad, damage) if damage else bench.journal(bad).write_bytes(b"junk" * 999)
    before = bench.journal(bad).read_bytes()
    path = experiment('strategy = "bm25"\nbudget = [1, 2, 3]')
    assert f"{bad} is left out" in bench("run", path, "--dry-run").out
    for command in (("resume", "study"), ("run", path)):
        result = bench(*command, "--json")
        assert (result.code, [*statuses(result).values()]) == (1, ["damaged", "complete", "complete"])
        assert "is damaged" in result.json["runs"][0]["reason"]
        assert len(result.json["comparisons"][0]["runs"]) == 2
    assert bench("experiments", "--json").json["started"][0]["complete"] == 2
    assert bench.journal(bad).read_bytes() == before
    assert [bench("delete", bad, "--yes").code, bench("resume", "study").code] == [0, 0]


def test_it_goes_on_past_a_crash(bench, experiment, monkeypatch):
    execute = runner.execute
    monkeypatch.setattr(
        runner, "execute", lambda run, *rest: execute(run, *rest) if "oracle" in run.name else 1 / 0
    )
    result = bench("run", experiment('strategy = ["no-memory", "oracle"]'))
    assert result.code == 1
    assert "ZeroDivisionError" in result.out
    assert bench.show("study-oracle")["status"] == "complete"


def test_with_no_model_at_all_nothing_is_made(bench, experiment):
    result = bench("run", experiment('strategy = "raw"'), "--model", "ollama:absent")
    assert (result.code, "ollama pull absent" in result.err) == (2, True)
    assert not (bench.home / "runs").exists()


def test_it_waits_for_a_model_that_goes_away_between_runs(bench, experiment, monkeypatch):
    execute = runner.execute

    def then_vanish(*arguments):
        execute(*arguments)
        bench.server.models.clear()

    monkeypatch.setattr(runner, "execute", then_vanish)
    monkeypatch.setattr(runner.time, "sleep", lambda _: bench.server.models.append("scripted"))
    result = bench("run", experiment('strategy = ["no-memory", "oracle"]'))
    assert (result.code, "Waiting up to" in result.err) == (0, True)


def test_new_cells_are_added_and_old_runs_keep_their_names(bench, experiment):
    bench("run", experiment('strategy = ["no-memory", "oracle"]'))
    bench("regrade", "study-oracle", "--grader", "ollama:other")
    experiment('strategy = "oracle"\nanswer_tokens = [50, 200]\nconcurrency = 2', without=["concurrency"])
    result = bench("resume", "study", "--json")
    assert statuses(result) == {"oracle-answer_tokens50": "complete", "oracle": "complete"}
    assert "kept but not reported: study-no-memory" in result.err


def test_it_goes_on_once_the_plugin_of_a_removed_cell_is_gone(bench, experiment):
    (plugin := bench.home / "studies" / "recent.py").write_text(TUTORIAL)
    assert bench("run", experiment('strategy = ["oracle", "recent.py:Recent"]')).code == 0
    plugin.unlink()
    result = bench("run", experiment('strategy = ["oracle", "no-memory"]'))
    assert (result.code, "kept but not reported: study-Recent" in result.err) == (0, True)


def test_a_change_to_a_run_that_exists_is_named_and_refused(bench, experiment):
    bench("run", experiment('strategy = "oracle"'))
    calls = len(bench.server.requests)
    refused = bench("run", experiment('strategy = ["oracle", "raw"]\nanswer_tokens = 50'))
    assert refused.code == 2
    assert all(
        part in refused.err for part in ("study.toml", "study-oracle", "exam.answer_tokens (200 → 50)")
    )

    path = experiment('strategy = ["oracle", "raw"]')
    assert "can't change model" in bench("resume", "study", "--model", "ollama:other").err
    dataset = path.with_name("tiny.json")
    dataset.write_text(dataset.read_text().replace("tea", "coffee"))
    assert "the contents of the dataset" in bench("run", path).err
    assert len(bench.server.requests) == calls


def test_seeds_are_a_mean_and_a_spread_and_never_paired_with_each_other(bench, experiment):
    text = """strategy = "oracle"
        seeds = [0, 1, 2]
        [[include]]
        strategy = "no-memory"
        max_questions = 2
        [[include]]
        strategy = "oracle"
        answer_tokens = 50
        seed = 0"""
    result = bench("run", experiment(text), "--json")
    seeds = {each["name"]: each for each in result.json["seeds"] if each["grader"] == "ollama:scripted"}
    drawn = [bench.show(f"study-no-memory-seed{n}-max_questions2") for n in range(3)]
    scores = [run["graders"]["ollama:scripted"]["accuracy"] for run in drawn]
    assert len(set(scores)) > 1
    sampled, repeated = seeds["study-no-memory-max_questions2"], seeds["study-oracle"]
    assert (sampled["mean"], sampled["sd"]) == pytest.approx((mean(scores), stdev(scores)))
    assert (repeated["sampled"], repeated["sd"]) == (False, None)
    assert "Nothing is sampled in study-oracle-seed1, study-oracle-seed2" in result.err

    control = "study-oracle-seed0-answer_tokens50"
    assert [each["runs"] for each in result.json["comparisons"]] == [
        [f"study-oracle-seed{n}", f"study-no-memory-seed{n}-max_questions2", control] for n in range(3)
    ]
    assert "mean over seeds" in (bench.home / "results/study/report-seed2.html").read_text()


def test_a_detached_experiment_is_stopped_and_resumed_by_name(bench, experiment):
    path, release = experiment('strategy = ["no-memory", "oracle"]'), threading.Event()
    bench.server.respond = Cast(reader=lambda _: release.wait(60) and None)
    try:
        assert bench("run", path, "--detach").code == 0
        until(lambda: bench.server.requests)
        assert "Another process" in bench("run", path).err
        assert "Stopped" in bench("stop", "study").err
    finally:
        release.set()
        bench("stop", "study")
    assert bench.show("study-no-memory")["status"] == "stopped"
    assert set(statuses(bench("resume", "study", "--json")).values()) == {"complete"}
