import subprocess
import sys

import pytest
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from tests.support.journals import JUDGE, add, call, retrieval, write_run
from workbench.grading.cards import Card, Tally, save_card
from workbench.workspace import Workspace

GOOD, POOR = "c" * 43 + "w" * 7, "c" * 20 + "w" * 30


@pytest.fixture
def compare(bench):
    """Write runs a, b, … from their marks, with further options for the last, and compare them."""

    def compare(*marks, conversations=5, **last):
        names = "abcd"[: len(marks)]
        for name, each in zip(names, marks, strict=True):
            write_run(
                bench.home, name, each, conversations=conversations, **last if name == names[-1] else {}
            )
        text = bench("compare", *names, "--full")
        comparison = bench("compare", *names, "--json").json
        assert (text.code, text.out.splitlines()[0]) == (0, comparison["conclusion"])
        return comparison

    return compare


def test_a_pair(compare):
    comparison = compare("c" * 13 + "w" * 4 + "ccc", "p" * 13 + "c" * 7)
    (pair,) = comparison["pairs"]
    assert [pair[key] for key in ("a", "b", "grader", "only_a", "only_b")] == ["a", "b", "rules", 13, 4]
    assert (pair["difference"], round(pair["p"], 3), round(pair["chi_square"], 2)) == (0.45, 0.049, 3.76)
    assert pair["only_b_ids"] == ["c3/q13", "c4/q14", "c0/q15", "c1/q16"]
    standings = comparison["graders"]["rules"]
    assert standings["ceiling"]["accuracy"] == 1
    assert standings["runs"]["a"]["interval"] == pytest.approx(proportion_confint(16, 20, method="wilson"))
    assert standings["runs"]["b"]["conversations"]["c2"]["correct"] == 1
    assert comparison["warnings"] == comparison["differences"] == []


def test_the_order_of_runs_changes_only_signs(bench, compare):
    forward, backward = compare(GOOD, POOR), bench("compare", "b", "a", "--json").json
    assert forward["conclusion"] == backward["conclusion"]
    assert forward["pairs"][0]["interval"] == pytest.approx(
        [-x for x in backward["pairs"][0]["interval"][::-1]]
    )


def test_what_has_no_verdict_is_left_out_and_said(compare):
    comparison = compare("ccccw", "ue-cc")
    (pair,) = comparison["pairs"]
    assert [pair[key] for key in ("questions", "left_out", "only_a", "only_b")] == [2, 3, 0, 1]
    assert comparison["graders"]["rules"]["runs"]["a"]["accuracy"] == 0.5
    assert comparison["conclusion"].startswith("So far")
    for gap in ("is stopped", "1 question not asked", "1 question with an error", "1 question not graded"):
        assert gap in " ".join(comparison["warnings"])


def test_different_question_sets_meet_on_their_overlap(compare):
    comparison = compare("cwww", "cw")
    assert "overlap: 2 of 4 questions" in comparison["warnings"][0]
    assert comparison["graders"]["rules"]["runs"]["a"]["misses"]["unknown"] == 1


@pytest.mark.parametrize("column", ["text", "gold"])
def test_equal_ids_on_different_questions_are_never_paired(bench, compare, column):
    compare("cc", "wc")
    bench.sql("b", f"UPDATE questions SET {column} = 'Other' WHERE id = 'c0/q0'")
    comparison = bench("compare", "a", "b", "--json").json
    assert (comparison["pairs"][0]["questions"], comparison["pairs"][0]["only_a"]) == (1, 0)
    assert "c0/q0" in comparison["warnings"][0]
    bench.sql("b", f"UPDATE questions SET {column} = 'Other'")
    refusal = bench("compare", "a", "b")
    assert (refusal.code, "no question in common" in refusal.err) == (2, True)


def test_holm_corrects_over_one_graders_pairs(compare):
    runs = GOOD, POOR, "c" * 36 + "w" * 14
    pairs = compare(*({"rules": marks, JUDGE: marks} for marks in runs))["pairs"]
    for family in (pairs[:3], pairs[3:]):
        expected = multipletests([pair["p"] for pair in family], method="holm")[1]
        assert [pair["p_holm"] for pair in family] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("runs", "said"),
    [
        ([POOR, GOOD], "b is better than a by 46.0 points on 50 questions"),
        ([GOOD, GOOD], "a and b score the same"),
        (["cccw", "cwww"], "a leads b by 50.0 points on 4 questions, which could be chance"),
        (["cwwww" * 20, "w" * 100], "a leads b by 20.0 points on 100 questions, but that may not hold"),
        ([GOOD, POOR, GOOD[1:] + "w"], "a is better than b (+46.0 points) but not clearly better than c"),
        (["ccw", "cww", "wcw"], "none of the 3 runs is clearly the best"),
        ([{"rules": GOOD, JUDGE: POOR}, {"rules": POOR, JUDGE: GOOD}], "The graders disagree"),
        ([{"rules": GOOD, JUDGE: POOR}, {"rules": POOR, JUDGE: POOR}], "The graders disagree"),
        ([{"rules": GOOD, JUDGE: GOOD}, {"rules": POOR, JUDGE: POOR}], f"the same by {JUDGE}"),
        (
            [{"rules": marks, JUDGE: "cc" + "u" * 48} for marks in (GOOD, POOR)],
            "Graded by rules, a is better",
        ),
        ([GOOD, {JUDGE: POOR}], "share no grader"),
        (["cc", "--"], "nothing to compare yet"),
        (["cc", ""], "nothing to compare yet"),
        ([GOOD, POOR, "-" * 50], "So far, graded by rules, a is better than b"),
    ],
)
def test_the_conclusion(compare, runs, said):
    assert said in compare(*runs)["conclusion"]


@pytest.mark.parametrize(
    ("conversations", "other", "over"),
    [(5, POOR, "conversations"), (1, POOR, "questions"), (5, GOOD, "questions")],
)
def test_an_interval_says_what_it_is_over_and_is_never_a_point(compare, conversations, other, over):
    (pair,) = compare(GOOD, other, conversations=conversations)["pairs"]
    assert pair["interval_over"] == over
    assert pair["interval"][0] < pair["difference"] < pair["interval"][1]


@pytest.mark.parametrize(
    ("change", "confound"),
    [
        ({"settings": {"models.reader": "ollama:other"}}, "reader"),
        ({"models": {JUDGE: {"digest": "second", "details": {}}}}, "reader"),
        ({"settings": {"retrieval.budget": 4}}, "context budget"),
        ({"settings": {"strategy": "full-context"}}, "context budget"),
        ({"settings": {"show_metadata": False}}, "prompts"),
        ({"prompts": {"reader": "2"}}, "prompts"),
        ({"prompts": {"grader rules": "2"}}, "graders"),
        ({"dataset": {"source": "sample", "sha256": "1", "credit": None, "warnings": []}}, "dataset"),
    ],
)
def test_an_unfair_difference_reaches_the_first_sentence(compare, change, confound):
    comparison = compare(GOOD, POOR, **change)
    assert comparison["conclusion"].endswith(f"the runs differ in {confound}.")
    assert f"differ in {confound} (" in comparison["warnings"][0]


def test_a_lead_won_by_declining_is_pointed_out(bench, compare):
    assert compare(GOOD[:-1] + "w", POOR[:-1] + "c")["warnings"] == []
    for name in "ab":
        bench.sql(name, "UPDATE questions SET category = 'adversarial' WHERE rowid BETWEEN 21 AND 45")
    (warning,) = bench("compare", "a", "b", "--json").json["warnings"]
    assert "(+44.0 points) comes from the adversarial questions: without them it is -4.0" in warning


def test_a_fair_difference_is_listed_without_a_warning(compare):
    comparison = compare(GOOD, POOR, settings={"seed": 1}, prompts={"reader": "1", "sidecar": "7"})
    assert comparison["differences"] == [{"key": "seed", "values": {"a": 0, "b": 1}, "confound": None}]
    assert comparison["warnings"] == []


def test_a_runs_own_warnings_and_its_graders_record_are_shown(bench, compare):
    models = {JUDGE: {"digest": "first", "details": {"warnings": ["It ran on the CPU."]}}}
    warnings = compare("cc", {"rules": "cc", f"lenient:{JUDGE}": "ww"}, models=models)["warnings"]
    assert "b: It ran on the CPU." in warnings
    assert any("can't be trusted" in warning for warning in warnings)
    kinds = [Tally("vague", right=False, correct=3, wrong=1)]
    card = Card(
        grader=f"lenient:{JUDGE}", version="1", digest="first", measured_on="x", created="", kinds=kinds
    )
    save_card(Workspace(bench.home), card)
    assert bench("compare", "a", "b").out.count("accepted 75.0% of 4 known-wrong answers") == 1


def test_cost(bench):
    folder = write_run(bench.home, "a", "ccc")
    write_run(bench.home, "b", "ccc", reexam_of="a")
    learning = call("sheet", 5, 1), call("learn", 10, 2, cached=True), call("learn", None, None)
    answering = call("answer", 100, 5), call("answer", 300, 5), call("answer", 9, 1, status="cut_off")
    add(folder, "llm_calls", *learning, *answering)
    add(folder, "retrievals", *(retrieval(f"c0/q{n}", seconds=n) for n in range(3)))
    add(folder, "retrievals", retrieval(None, seconds=99))
    add(
        folder, "steps", {"key": "learn:c0/1", "phase": "learn", "conversation": "c0", "seconds": 7, "at": ""}
    )

    cost = bench("compare", "a", "b", "--json").json["runs"][0]["cost"]
    counts = {"calls": 3, "failed": 0, "cached": 1, "uncounted": 1}
    assert cost["stages"]["learning"] == counts | {"prompt_tokens": 15, "reply_tokens": 3, "seconds": 7}
    assert cost["stages"]["answering"]["failed"] == 1
    assert (cost["context_tokens"], cost["retrieval_p50"], cost["retrieval_p95"]) == (200, 1, 1.9)
    text = bench("compare", "a", "b").out
    assert all(said in text for said in ("of which cached", "over 18", "b examines what a learnt"))


@pytest.mark.parametrize("arguments", [["a"], ["a", "runs/a/"], ["a", "nobody"], ["a", "b", "--grader", "x"]])
def test_bad_usage(bench, compare, arguments):
    compare("c", "w")
    result = bench("compare", *arguments)
    assert (result.code, result.out) == (2, "")


def test_comparing_imports_nothing_heavy(compare):
    compare(GOOD, POOR)
    command = [sys.executable, "-X", "importtime", "-m", "workbench", "compare", "a", "b"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "scipy.special" in imported
    assert imported.isdisjoint({"scipy.stats", "torch", "chromadb", "duckdb", "jinja2"})


def test_conversations_that_agree_by_chance_do_not_narrow_the_interval(compare):
    (pair,) = compare("c" * 10 + "w" * 10, "w" * 10 + "c" * 9 + "w")["pairs"]
    assert (pair["interval_over"], pair["only_a"], pair["only_b"]) == ("conversations", 10, 9)
    assert pair["interval"][0] < -0.3


def test_long_names_are_not_cut_within_a_word_at_80_columns(bench):
    names = ["night-tag-cascade", "night-emem-graph", "night-speakermem", "night-no-memory"]
    for name in names:
        write_run(bench.home, name, GOOD)
    accuracy = bench("compare", *names).out.partition("Accuracy")[2].partition("Share correct")[0]
    assert all(word in accuracy for name in names for word in name.split("-"))
    assert "% (" not in accuracy


@pytest.mark.parametrize(
    ("tokens", "strategy", "warned"), [(400, "raw", False), (300, "raw", True), (100, "no-memory", False)]
)
def test_a_much_longer_context_within_the_same_budget_is_pointed_out(bench, tokens, strategy, warned):
    add(write_run(bench.home, "a", GOOD), "llm_calls", call("answer", 1000, 5))
    add(
        write_run(bench.home, "b", POOR, settings={"strategy": strategy}),
        "llm_calls",
        call("answer", tokens, 5),
    )
    warnings = bench("compare", "a", "b", "--json").json["warnings"]
    assert any("1,000 tokens a question from a" in each for each in warnings) == warned


@pytest.mark.parametrize(("other", "warned"), [("profile", True), ("emem-graph", False)])
def test_two_papers_budgets_are_not_one_budget(bench, other, warned):
    own = {"emem.paper_budget": True, "profile.paper_budget": True}
    for name, strategy in (("a", "emem"), ("b", other)):
        write_run(bench.home, name, GOOD, settings={"strategy": strategy} | own)
    assert ("differ in context budget" in bench("compare", "a", "b").out) == warned


def test_runs_of_one_set_up_are_left_out_of_the_tests_and_their_family(bench):
    for name, marks, settings in (
        ("a", GOOD, {"strategy": "hybrid"}),
        ("b", POOR, {"strategy": "hybrid", "lifecycle.archive": False}),
        ("c", POOR, {"strategy": "hybrid", "lifecycle.archive": False, "retrieval.budget": 3}),
    ):
        write_run(bench.home, name, marks, settings=settings)
    comparison = bench("compare", "a", "b", "c", "--json").json
    assert [(pair["a"], pair["b"]) for pair in comparison["pairs"]] == [("a", "c"), ("b", "c")]
    assert comparison["pairs"][0]["p_holm"] == pytest.approx(2 * comparison["pairs"][0]["p"])
    assert comparison["warnings"][0].startswith("a and b are the same set-up")
    assert bench("report", "a", "b").code == 0


@pytest.mark.parametrize(
    ("learning", "keys"),
    [
        ("transcript 2, repeats 2", []),
        ("facts 2, repeats 2", ["code version: facts feed"]),
        ("transcript 2, repeats 1", ["code version: rule for repeats"]),
    ],
)
def test_only_versions_of_the_same_code_are_compared(bench, learning, keys):
    write_run(bench.home, "a", "cw", code={"learn": "facts 1, repeats 2", "answer": "1"})
    write_run(bench.home, "b", "cw", code={"learn": learning, "answer": "2"})
    found = {
        each["key"]: each["confound"] for each in bench("compare", "a", "b", "--json").json["differences"]
    }
    assert found == dict.fromkeys(keys) | {"code version: answering": "prompts"}


@pytest.mark.parametrize("prompt", ["reader", "sidecar", "grader"])
def test_a_changed_prompt_is_one_difference(bench, prompt):
    (own := bench.home / "own.txt").write_text(bench("prompts", prompt).out + "Be brief.")
    for name, more in {"a": (), "b": ("--set", f"prompts.{prompt}={own}")}.items():
        assert bench.run(name, "--max-turns", 2, "--max-questions", 1, *more).code == 0
    (found,) = bench("compare", "a", "b", "--json").json["differences"]
    assert found["key"] == f"prompts.{prompt}"
    assert [value.partition(" (")[0] for value in found["values"].values()] == ["default", str(own)]
