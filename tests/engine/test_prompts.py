"""Prompts as settings."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cast import Cast, role_of
from workbench.prompts.catalogue import DEFAULTS, fault_in, placeholders

SMALL = ("--conversations", "old-friends", "--max-turns", 2, "--max-questions", 2)
OWN = "Answer the question in {{JSON}}.\n---\n{memories}\nQuestion: {question}\n"


@pytest.fixture
def own(bench):
    (path := bench.home / "own.txt").write_text(OWN)
    return path


def systems(bench, run, role="reader"):
    return {system for (system,) in bench.sql(run, "SELECT system FROM llm_calls WHERE role = ?", role)}


def test_every_listed_prompt_prints_as_a_file_that_changes_nothing(bench):
    listed = {each["name"]: each["placeholders"] for each in bench("prompts", "--json").json}
    assert {"question", "memories"} <= set(listed["reader"])
    with_gold = {name for name, fields in listed.items() if "reference" in fields}
    assert with_gold == {"grader", "grader_binary", "grader_final", "grader_score", "lenient"}
    for name in listed:
        (bench.home / name).write_text(bench("prompts", name).out)
    assert (
        bench.run("own", *SMALL, *(f"--set=prompts.{name}={bench.home / name}" for name in listed)).code == 0
    )
    bench.run("default", *SMALL)
    assert bench.entry("own", "templates") == bench.entry("default", "templates")
    assert bench("compare", "own", "default", "--json").json["differences"] == []


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((name, ()) for name in ("speaker", "assistant", "reaction", "sidecar", "reader", "grader")),
        ("sheet", ("--sheets", "model")),
        ("reader_passages", ("--set", "exam.protocol=groupmembench")),
        ("poison", ("--pipeline", "poison", "--set", "poison.by=model", "--set", "chat.attempts=1")),
    ],
)
def test_a_run_renders_from_the_file(bench, own, name, arguments):
    own.write_text(DEFAULTS[name].replace("\n---\n", " Mind the gap.\n---\n"))
    bench.server.respond = Cast(poison=lambda _: "{}")
    bench.run("r", *SMALL, *arguments, "--set", f"prompts.{name}={own}")
    marked = {role_of(b) for b in bench.server.requests if "Mind the gap." in b["messages"][0]["content"]}
    assert marked == {name.partition("_")[0]}


def test_the_journal_keeps_the_text_and_compare_names_the_difference(bench, own):
    bench.server.respond = Cast(reader=lambda _: "")
    assert bench.run("r", *SMALL, "--set", f"prompts.reader={own}").code == 1
    own.unlink()
    bench.server.respond = Cast()
    assert bench("resume", "r").code == 0
    assert bench("reexam", "r", "--name", "kept").code == 0
    assert systems(bench, "r") == systems(bench, "kept") == {"Answer the question in {JSON}."}
    assert bench("prompts", "reader", "--run", "r").out == OWN

    assert bench("reexam", "r", "--name", "reset", "--set", "prompts.reader=null").code == 0
    compared = bench("compare", "kept", "reset", "--json").json
    assert {each["key"]: each["confound"] for each in compared["differences"]} == {
        "prompts.reader": "prompts",
    }


def test_a_reexam_reads_the_file_again_but_cannot_change_what_was_learnt(bench, own):
    bench.run("r", *SMALL, "--set", f"prompts.reader={own}")
    own.write_text(OWN.replace("{{JSON}}", "French"))
    assert bench("reexam", "r", "--name", "again", "--set", f"prompts.reader={own}").code == 0
    assert systems(bench, "again") == {"Answer the question in French."}
    assert "prompts.reader" in bench("compare", "r", "again").out
    for name in ("sidecar", "emem_units"):
        own.write_text(DEFAULTS[name] + "Now.")
        refused = bench("reexam", "r", "--set", f"prompts.{name}={own}")
        assert (refused.code, f"prompts.{name} shaped what r stored" in refused.err) == (2, True)


def test_an_experiment_has_an_axis_of_prompts(bench, own):
    (plan := bench.home / "plan.toml").write_text(
        'dataset = "sample"\nmodel = "ollama:scripted"\nstrategy = "bm25"\nmax_questions = 1\n'
        'graders = ["rules"]\nprompts.reader = ["null", "own.txt"]'
    )
    runs = [run["name"] for run in bench("run", plan, "--json").json["runs"]]
    assert ["{JSON}" in systems(bench, run).pop() for run in runs] == [False, True]
    own.write_text(OWN + "Now.")
    assert "the contents of the reader prompt" in bench("run", plan).err
    own.unlink()
    assert bench("resume", "plan").code == 0


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("raeder", OWN, "Did you mean reader? The prompts are assistant, "),
        ("reader", OWN + "{gold}", 'unknown placeholder "{gold}"'),
        ("reader", OWN + "{reference}", 'unknown placeholder "{reference}"'),
        ("reader", OWN + "{question.__class__}", "unknown placeholder"),
        ("reader", OWN + "{question:{gold}}", "unknown placeholder"),
        ("reader", OWN + "{}", "unknown placeholder"),
        ("reader", OWN + '{"answer": 1}', "Write a plain brace twice"),
        ("reader", OWN + "}", "a brace that belongs to no placeholder"),
        ("reader", "{question}", "lacks the placeholder {memories}"),
        ("reader", "{memories} {question}\n---\n", "nothing below"),
        ("reader", "", "{memories} (required), {asker}, {question} (required)"),
        ("reader", OWN + "x" * 100_000, "more than 100,000 characters"),
        ("grader", "{question} {answer}", "lacks the placeholder {reference}"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_faulty_prompt_is_refused_before_any_call(bench, own, name, text, cause):
    own.write_text(text)
    refused = bench.run("r", "--set", f"prompts.{name}={own}")
    assert (refused.code, cause in refused.err) == (2, True)
    assert (bench.server.requests, bench.journal("r").exists()) == ([], False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_the_same_prompt(bench, own, encoding):
    own.write_text(OWN.replace("---", "--- "), encoding=encoding, newline="\r\n")
    bench.run("r", *SMALL, "--set", f"prompts.reader={own}", strategy="bm25")
    assert systems(bench, "r") == {"Answer the question in {JSON}."}


def test_a_prompt_that_the_run_never_uses_gets_a_warning(bench, own):
    own.write_text(DEFAULTS["sidecar"])
    assert "no effect" in bench.run("r", *SMALL, "--set", f"prompts.sidecar={own}", strategy="bm25").err


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"{}!:.[] r\n", "\n---\n", "{{", "}}", "{today}", "question"]), max_size=8))
def test_what_passes_the_check_renders(pieces):
    text = "{memories}{question}" + "".join(pieces)
    if fault_in("reader", text) is None:
        prompt = type(DEFAULTS)(reader=text).render(
            "reader", **dict.fromkeys(placeholders("reader"), "<{x}>")
        )
        assert "<{x}><{x}>" in prompt.system + prompt.user
