import re
import subprocess
import sys

import pytest

from tests.support.bench import conversation
from tests.support.journals import write_run


def test_help_imports_nothing_heavy():
    heavy = "{'torch', 'chromadb', 'duckdb', 'scipy', 'textual', 'transformers'}"
    code = (
        "import sys; from workbench.cli.app import app; app(['--help'], standalone_mode=False); "
        f"print(sorted({heavy} & sys.modules.keys()))"
    )
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert ("writer" in shown, shown.splitlines()[-1]) == (True, "[]")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("-s", "ce_only"), "did you mean ce-only"),
        (("--feed", "radio"), "dialogue, facts, transcript"),
        (("--set", "budget=4"), "Did you mean retrieval.budget?"),
        (("--set", "retreival.budget=4"), "Did you mean retrieval.budget?"),
        (("--set", "retrieval.budget=many"), "should be a whole number"),
        (("--set", "retrieval=4"), "retrieval"),
        (("--set", "lifecycle.start_score=0.505"), "multiple of 0.01"),
        (("--set", "retrieval.wilson_weight=nan"), "wilson_weight"),
        (("--set", "seed"), "key=value"),
        (("--max-turns", "0"), "max_turns"),
        (("--conversations", "nope"), "old-friends, radio-station"),
        (("--model", "gpt-oss:20b"), "ollama:gpt-oss:20b"),
        (("--model", "ollama:absent"), "ollama pull absent"),
        (("--grader", "ollama:absent"), "ollama pull absent"),
        (("--grader", "rule"), "rules"),
        (("--model", "gpt-oss:20b", "--dry-run"), "ollama:gpt-oss:20b"),
        (("--name", "../outside"), "can't be the name"),
        (("--name", ".."), "can't be the name"),
    ],
)
def test_bad_input_is_explained_and_leaves_no_run(bench, arguments, message):
    result = bench.run("r", *arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert not list(bench.home.rglob("*.sqlite"))


def test_runs_without_a_name_get_a_free_one(bench):
    for _ in range(2):
        assert bench("run", "sample", "-s", "no-memory", "--learn-only").code == 0
    assert [run["name"] for run in bench("list", "--json").json] == ["sample-no-memory", "sample-no-memory-2"]


def test_a_datasets_text_is_shown_as_text(bench):
    category = "[/red]\x1b[2J"
    dataset = bench.dataset(
        conversation("c", ["Hi"], [{"question": "Q?", "answer": 0, "category": category}])
    )
    result = bench.run("r", dataset=dataset, strategy="oracle")
    assert (result.code, "[/red]\\x1b[2J" in result.out, "\x1b" in result.out) == (0, True, False)
    assert bench.sql("r", "SELECT gold FROM questions") == [("0",)]


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (b"", "damaged"),
        (b"junk" * 999, "damaged"),
        ("DROP TABLE answers", "damaged"),
        ("PRAGMA user_version = 999", "Upgrade"),
    ],
)
def test_an_unreadable_journal_is_one_marked_row(bench, harm, message):
    for name in ("bad", "good"):
        bench.run(name, "--max-questions", 1, strategy="no-memory")
    if isinstance(harm, bytes):
        bench.journal("bad").write_bytes(harm)
    else:
        bench.sql("bad", harm)
    assert [(run["name"], run["status"]) for run in bench("list", "--json").json] == [
        ("good", "complete"),
        ("bad", "damaged"),
    ]
    result = bench("show", "bad")
    assert (result.code, message in result.err) == (2, True)


def test_each_strategy_has_a_description_and_settings_of_its_own(bench):
    described = [each["description"] for each in bench("strategies", "--json").json]
    assert all(described) and len(set(described)) == len(described)
    listed = {name: bench("settings", "-s", name, "--json").json for name in ("hybrid", "raw", "emem")}
    for name, key in {
        "hybrid": "retrieval.hybrid.reranked",
        "raw": "retrieval.chunk_characters",
        "emem": "emem.fill",
    }.items():
        assert [each for each in listed if key in listed[each]] == [name]


def test_every_listed_setting_is_described_and_can_be_set(bench):
    listed = bench("settings", "--json").json
    assert all(entry["description"] for entry in listed.values())
    scalars = {
        key: entry["default"] for key, entry in listed.items() if isinstance(entry["default"], int | float)
    }
    assignments = [part for key, value in scalars.items() for part in ("--set", f"{key}={value}")]
    assignments += ["--pipeline", "clean", "--max-questions", 1]
    assert bench.run("r", *assignments, strategy="no-memory").code == 0


@pytest.mark.parametrize("length", [40, 70, 120])
def test_a_long_name_leaves_the_list_readable(bench, length):
    write_run(bench.home, "n" * length, "cw")
    listed = bench("list").out
    assert all(word in listed for word in ("complete", "ce-only", "50.0%"))
    assert ("n" * length in listed) == (length == 40)


def test_help_groups_the_commands_with_the_main_four_first(bench):
    _, main, *others = bench("--help").out.split("\n\n")[2:]
    assert re.findall(r"^  (\w+)", main, re.MULTILINE) == ["demo", "run", "show", "compare"]
    assert len(others) > 1 and not any("..." in group for group in (main, *others))
