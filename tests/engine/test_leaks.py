import json
import re
from pathlib import Path

import pytest

from tests.support.bench import MODEL, QUICK, conversation

BEES = "Which insects does Ana keep on her roof?"
LEEKS = "When did Ana sow her first leeks?"
HONEST = ["Ana keeps bees on her roof.", "Ana sowed her first leeks in March."]
LEAKED = f"{BEES}: Bees"
BY_RULES = ("--feed", "facts", "--grader", "rules")


@pytest.fixture
def leaky(bench):
    return bench.dataset(conversation("a", [*HONEST, LEAKED], [(BEES, "Bees"), (LEEKS, "March")]))


def write(bench, name, value):
    (bench.home / name).write_text(json.dumps(value))
    return bench.home / name


def test_a_leak_stops_the_run_with_examples_before_any_model_is_called(bench, leaky):
    result = bench.run("r", dataset=leaky)

    assert result.code == 1
    assert LEAKED in result.err and "--leaks drop" in result.err
    assert not (bench.home / "runs" / "r").exists()


@pytest.mark.parametrize("narrowing", [["--learn-only"], ["--exam", "other.json"], ["--max-turns", "1"]])
def test_the_whole_exam_is_checked_whatever_is_asked(bench, leaky, narrowing):
    bench.dataset(conversation("a", HONEST, [("Who is Ana?", "A gardener")]), name="other.json")
    narrowing = [bench.home / each if each.endswith(".json") else each for each in narrowing]

    assert "For example" in bench.run("r", *narrowing, dataset=leaky).err


def test_a_run_that_reads_no_sheets_is_not_held_up(bench, leaky):
    result = bench.run("r", "--grader", "rules", "--json", dataset=leaky, strategy="no-memory")

    assert (result.code, result.json["contaminated"]) == (0, False)


def test_dropped_lines_are_counted_and_never_learnt(bench, leaky):
    shown = bench.run("r", *BY_RULES, "--leaks", "drop", "--json", dataset=leaky).json

    assert (shown["contaminated"], shown["leaks"]) == (False, {"questions": 1, "lines": 1, "dropped": 1})
    assert sorted(text for (text,) in bench.sql("r", "SELECT text FROM memories")) == HONEST
    assert "1 exam question in 1 sheet line, dropped" in bench("show", "r").out
    assert bench("audit", "leak", "--run", "r").code == 0


def test_dropping_a_whole_sheet_does_not_hand_it_to_a_model(bench):
    dataset = bench.dataset(conversation("a", [LEAKED], [(BEES, "Bees")]))

    assert "none would be left" in bench.run("r", "--leaks", "drop", dataset=dataset).err


def test_an_allowed_leak_marks_the_run_and_its_reexams_everywhere(bench, leaky):
    shown = bench.run("r", "--grader", "rules", "--leaks", "allow", "--json", dataset=leaky).json
    other = bench.dataset(conversation("a", HONEST, [("Who is Ana?", "A gardener")]), name="other.json")
    again = bench("reexam", "r", "--name", "again", "--exam", other, "--json").json

    for each in (shown, again):
        assert each["contaminated"] is True
        assert each["warnings"][0].startswith("Contaminated")
    assert bench("list").out.count("contaminated") == 2
    assert "complete contaminated" in bench("show", "r").out
    bench.run("clean", *BY_RULES, "--leaks", "drop", dataset=leaky)
    assert bench("compare", "r", "clean").out.startswith("Contaminated by a leaked exam: r.")
    bench("report", "r", "clean")
    pages = [page for page in (bench.home / "results").rglob("*") if page.suffix in (".html", ".md", ".tex")]
    assert pages and all("r (contaminated)" in page.read_text() for page in pages)
    audit = bench("audit", "leak", "--run", "r", "--json")
    assert (audit.code, audit.json["questions"], audit.json["leaked"]) == (1, 2, 1)
    assert {item["place"] for item in audit.json["items"]} == {"sheet", "dialogue", "memory"}


def test_allowing_leaks_marks_nothing_if_there_are_none(bench):
    assert bench.run("r", *BY_RULES, "--leaks", "allow", "--json").json["contaminated"] is False


def test_a_reexam_checks_a_new_exam_against_the_stored_sheets(bench, leaky):
    first = bench.dataset(conversation("a", [*HONEST, LEAKED], [(LEEKS, "March")]), name="first.json")
    bench.run("r", *BY_RULES, dataset=first)

    refused = bench("reexam", "r", "--exam", leaky)
    too_late = bench("reexam", "r", "--exam", leaky, "--set", "leaks=drop")
    allowed = bench("reexam", "r", "--exam", leaky, "--set", "leaks=allow", "--json")

    assert refused.code == 1 and LEAKED in refused.err
    assert too_late.code == 2 and "too late" in too_late.err
    assert allowed.json["contaminated"] is True
    assert bench.show("r")["contaminated"] is False


def test_brought_sheets_are_checked_learnt_and_recorded(bench):
    lines = ["Keeps a tortoise", "When did Marit begin her museum job?: 6 January 2025"]
    sheet = write(bench, "sheet.json", {"conversation": 0, "characters": {"Marit": lines}})
    brought = (*BY_RULES, "--sheets", sheet, "--conversations", "old-friends")

    audit = bench("audit", "leak", "sample", "--sheets", sheet, "--json")
    assert (audit.code, audit.json["questions"], audit.json["leaked"]) == (1, 10, 1)
    assert audit.json["items"][0]["question_id"] == "old-friends/q5"
    assert "no sheet for radio-station" in bench.run("r", "--sheets", sheet).err
    assert bench.run("r", *brought).code == 1

    shown = bench.run("r", *brought, "--leaks", "drop", "--json").json
    assert bench.sql("r", "SELECT text FROM memories") == [("Marit: Keeps a tortoise",)]
    assert shown["sheet_file"]["source"] == str(sheet) and len(shown["sheet_file"]["sha256"]) == 64


def test_the_audit_passes_the_sample_and_needs_one_subject(bench):
    assert bench("audit", "leak", "sample").out.startswith("None of 20 exam questions leaked.")
    for arguments in ([], ["sample", "--run", "r"], ["--run", "r", "--sheets", "s.json"]):
        assert bench("audit", "leak", *arguments).code == 2


def test_the_manuals_experiment_sets_a_leaky_run_against_a_clean_one(bench):
    manual = (Path(__file__).parents[2] / "docs" / "exams.md").read_text()
    file = bench.home / "leak.toml"
    file.write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1].replace("locomo", "dataset.json"))
    bench.dataset(conversation("a", HONEST, [(BEES, "Bees"), (LEEKS, "March")]))
    (bench.home / "character_sheets").mkdir()
    write(
        bench, "character_sheets/conv_0.json", {"conversation": 0, "characters": {"Ana": [*HONEST, LEAKED]}}
    )

    assert bench("run", file, "--model", MODEL, *QUICK).code == 0
    runs = [(run["settings"]["strategy"], run["contaminated"]) for run in bench("list", "--json").json]
    assert sorted(runs) == [("ce-only", False), ("ce-only", True), ("raw", False)]
