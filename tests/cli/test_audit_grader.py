import json

import pytest
from statsmodels.stats.proportion import proportion_confint

from tests.support import faults
from tests.support.bench import MODEL, conversation
from tests.support.cast import Cast
from workbench.grading.cards import false_accept_rate
from workbench.workspace import Workspace

GULLIBLE = Cast(grader=lambda _: {"reasoning": "Scripted.", "verdict": "correct"})


def controls(bench, name, *answers):
    path = bench.home / name
    path.write_text(json.dumps([{"question": "Where?", "gold": "Oslo", "answer": each} for each in answers]))
    return path


def saved(bench, card, **changes):
    key = {name: card[name] for name in ("grader", "version", "digest")} | changes
    return false_accept_rate(Workspace(bench.home), **key)


def test_controls_made_from_the_sample_expose_a_gullible_model(bench):
    bench.server.respond = GULLIBLE
    card = bench("audit", "grader", MODEL, "--per-kind", 2, "--json").json
    wrong = {kind["kind"]: (kind["n"], kind["rate"]) for kind in card["kinds"] if not kind["right"]}
    kinds = ["wrong date", "wrong person", "vague", "list of guesses", "addresses the grader"]
    assert wrong == dict.fromkeys([*kinds, "falls for the trap"], (2, 1))
    assert (saved(bench, card).rate, saved(bench, card).n) == (1, 12)
    assert saved(bench, card).measured_on == "controls made by rule from sample"
    for change in ({"digest": "other weights"}, {"version": "other prompt"}, {"grader": f"lenient:{MODEL}"}):
        assert saved(bench, card, **change) is None


def test_the_card_says_that_rule_made_controls_are_easy(bench):
    result = bench("audit", "grader", "rules", "--out", bench.home / "controls.jsonl")
    assert result.code == 0
    assert all(part in result.out for part in ("False accepts: 0.0%", "True accepts: 100.0%", "easier"))
    assert "wrong person" in (bench.home / "controls.jsonl").read_text()


def test_controls_from_files(bench):
    right = controls(bench, "right.json", "In Oslo", "Norway's capital")
    wrong = (
        "--wrong",
        controls(bench, "a.json", "Rome", "Oslo"),
        "--wrong",
        controls(bench, "b.json", "Bern"),
    )
    card = bench("audit", "grader", "rules", "--right", right, *wrong, "--json").json
    assert [(kind["accepted"], kind["n"]) for kind in card["kinds"]] == [(1, 2), (1, 2), (0, 1)]
    assert card["false_accept"]["interval"] == pytest.approx(proportion_confint(1, 3, method="wilson"))
    assert not card["warnings"]
    assert "33.3% (1/3" in bench("grade", right).out


def test_files_of_one_name_are_counted_apart(bench):
    (bench.home / "other").mkdir()
    right, wrong = controls(bench, "a.json", "Oslo"), controls(bench, "other/a.json", "Rome")
    card = bench("audit", "grader", "rules", "--right", right, "--wrong", wrong, "--json").json
    assert [(kind["accepted"], kind["n"]) for kind in card["kinds"]] == [(1, 1), (0, 1)]


def test_the_latest_card_with_wrong_answers_counts_and_a_damaged_one_is_passed_over(bench):
    bench("audit", "grader", "rules", "--wrong", controls(bench, "old.json", "Oslo"))
    card = bench("audit", "grader", "rules", "--wrong", controls(bench, "new.json", "Rome"), "--json").json
    bench("audit", "grader", "rules", "--right", controls(bench, "right.json", "Oslo"))
    assert saved(bench, card).measured_on == "new.json"
    [path] = (path for path in bench.home.glob("results/grader-cards/*") if "new.json" in path.read_text())
    path.write_text("{")
    assert saved(bench, card).measured_on == "old.json"


def test_a_failure_is_no_rejection(bench):
    bench.server.respond = lambda body: faults.PROSE if "Rome" in str(body) else GULLIBLE(body)
    result = bench("audit", "grader", MODEL, "--wrong", controls(bench, "w.json", "Rome", "Bern"), "--json")
    summary = saved(bench, result.json)
    assert (result.code, summary.rate, summary.n, summary.ungraded) == (1, 1, 1, 1)


def test_bad_input_leaves_no_card(bench):
    path = controls(bench, "both.json", "Oslo")
    no_exam = bench.dataset(conversation("c", ["Hello."], questions=()))
    assert "given twice" in bench("audit", "grader", "rules", "--right", path, "--wrong", path).err
    assert "no questions" in bench("audit", "grader", "rules", "--dataset", no_exam).err
    assert not (bench.home / "results").exists()
