import json

import duckdb
import pytest

from tests.support.bench import MODEL, conversation
from tests.support.cast import Cast, user_of

QUICK = ("--feed", "facts", "--grader", "rules")
DAYS = [(f"On which day did Ana do task {n}?", "Sunday") for n in range(5)]


def write(bench, value, name="file.json"):
    (bench.home / name).write_text(json.dumps(value))
    return bench.home / name


def counts(card):
    return card["correct"], card["partial"], card["wrong"], card["ungraded"]


def judge(body):
    return {"reasoning": "", "verdict": "correct" if 'Reference: "Saturday"' in user_of(body) else "wrong"}


@pytest.fixture
def errata(bench):
    """The reader always says Saturday, and the key always Sunday."""
    bench.server.respond = Cast(reader=lambda _: "Saturday", grader=judge)
    entries = [
        {"id": "a/q1", "answer": "Saturday"},
        {"id": "a/q2", "answerable": False},
        {"id": "a/q3", "exclude": True, "reason": "Never said."},
    ]
    return bench.dataset(conversation("a", ["Ana rests on Saturday."], DAYS)), write(bench, entries)


def test_errata_add_a_second_score_and_leave_the_first_alone(bench, errata):
    dataset, file = errata
    plain = bench.run("plain", "--feed", "facts", "--json", dataset=dataset).json
    shown = bench.run("r", "--feed", "facts", "--errata", file, "--json", dataset=dataset).json

    assert (shown["status"], shown["questions"]) == ("complete", 5)
    assert shown["corrections"] == {"answer": 1, "premise": 1, "excluded": 1, "citation": 0}
    assert bench.results("r")["grades"] == bench.results("plain")["grades"]
    assert counts(shown["graders"]["rules"]) == (0, 0, 5, 0)
    assert counts(shown["graders"]["rules"]["corrected"]) == (1, 0, 3, 0)
    assert counts(shown["graders"][MODEL]["corrected"]) == (1, 0, 3, 0)
    assert plain["graders"]["rules"]["corrected"] is None
    assert shown["calls"]["ok"] == plain["calls"]["ok"] + 2  # only the two new keys are graded again
    assert "corrected key" in bench("show", "r").out
    bench("export", "--duckdb", bench.home / "all.duckdb")
    with duckdb.connect(bench.home / "all.duckdb") as db:
        exported = db.sql("SELECT run, correct, partial, wrong, ungraded FROM corrected_accuracy").fetchall()
    assert exported == [("r", 1, 0, 3, 0)] * 2


def test_errata_can_be_added_later_and_reach_later_graders(bench, errata):
    dataset, file = errata
    bench.run("r", *QUICK, dataset=dataset)
    bench("reexam", "r", "--name", "mended", "--set", f"exam.errata={file}")
    file.unlink()

    regraded = bench("regrade", "mended", "--grader", MODEL, "--json").json
    inherited = bench("reexam", "mended", "--model", "ollama:other", "--json").json
    other_exam = bench("reexam", "mended", "--exam", dataset, "--json").json

    assert regraded["status"] == "complete"
    for card in (*regraded["graders"].values(), inherited["graders"]["rules"]):
        assert counts(card["corrected"]) == (1, 0, 3, 0)
    assert other_exam["graders"]["rules"]["corrected"] is None


def test_a_hard_exam_is_the_same_for_every_run_and_reexam(bench):
    shown = bench.run("r", *QUICK, "--exam", "hard", "--json").json
    bench.run("raw", "--grader", "rules", "--learn-only", "--set", "sheets=model", strategy="raw")
    bench("reexam", "raw", "--name", "again", "--exam", "hard")

    assert shown["status"] == "complete" and len(shown["graders"]["rules"]["categories"]) == 5
    assert f"only {shown['questions']} of 76" in shown["warnings"][0]
    assert bench.sql("again", "SELECT * FROM questions") == bench.sql("r", "SELECT * FROM questions")


def test_a_hard_exam_needs_the_datasets_own_sheets(bench):
    dataset = bench.dataset(conversation("a", ["I sold my bike."]) | {"facts": []})
    result = bench.run("r", "--exam", "hard", dataset=dataset)

    assert result.code == 2 and "Add `facts`" in result.err


def test_a_published_hard_exam_is_asked_of_the_conversation_at_its_position(bench):
    item = {"question": "What do Osei and Yuki do?", "ground_truth": 2, "category": "cross_entity"}
    file = write(bench, [item | {"conv_idx": 1, "requires": [], "reasoning": ""}])
    bench.run("r", *QUICK, "--exam", file, "--conversations", "radio-station")

    asked = bench.sql("r", "SELECT conversation, gold, category FROM questions")
    assert asked == [("radio-station", "2", "cross-entity")]
    for position in (0, 2):
        result = bench.run("s", "--exam", write(bench, [item | {"conv_idx": position}]))
        assert result.code == 2 and f"`[0].conv_idx` is {position}" in result.err


def test_regrade_adds_errata_to_a_finished_run_and_replaces_them(bench, errata):
    dataset, file = errata
    bench.run("r", "--feed", "facts", dataset=dataset)

    first = bench("regrade", "r", "--errata", file, "--json").json
    write(bench, [{"id": "a/q1", "answer": "Monday"}])
    second = bench("regrade", "r", "--errata", file, "--json").json

    for shown, expected in ((first, (1, 0, 3, 0)), (second, (0, 0, 5, 0))):
        assert shown["status"] == "complete"
        assert [counts(card["corrected"]) for card in shown["graders"].values()] == [expected] * 2
    assert second["progress"]["grade"]["done"] == 12
