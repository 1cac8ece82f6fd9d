"""`workbench chat`, with a scripted model: it proves the plumbing and the rules, never the model."""

import io
import json
import signal
import threading
from unittest import mock

import pytest

from tests.support import faults
from tests.support.bench import MODEL
from tests.support.cast import Cast, role_of, user_of
from tests.support.live import contents, files_with, opened
from workbench import WorkbenchError

LEEDS, HULL = "My sister lives in Leeds.", "My sister lives in Hull."
WHERE = "Where does my sister live?"


@pytest.fixture(autouse=True)
def _cast(bench):
    bench.server.respond = Cast(verdict=lambda memory, said: "agrees" if said in memory else "contradicts")


def chat(bench, *lines, flags=("--json",), user="Ana", typed=False):
    quick = ("--set", "embedder=hash", "--set", "reranker=none", "--set", "chat.retry_seconds=0")
    stdin = io.StringIO("\n".join(lines))
    stdin.isatty = lambda: typed
    with mock.patch("sys.stdin", stdin):
        return bench("chat", "notes", "--user", user, "--model", MODEL, *quick, *flags)


def changes(result):
    """Those of each message."""
    turns = map(json.loads, result.out.splitlines())
    return [[(each["id"], each["detail"] or each["change"]) for each in turn["changes"]] for turn in turns]


def stored(**more):
    with opened() as memory:
        return memory.list(user_id="Ana", **more)


def prompts(bench, role):
    return [user_of(body) for body in bench.server.requests if role_of(body) == role]


def test_a_memory_is_seen_to_be_corrected_and_its_replacement_promoted(bench):
    lines = [LEEDS, "", WHERE, f"That's wrong. {HULL}", HULL, "/quit", "Unread."]

    result = chat(bench, *lines, flags=())

    shown = [" ".join(line.split()) for line in result.out.splitlines()]
    assert result.code == 0
    assert shown[:9] == [
        "recalled none",
        "Noted, with 0 memories in mind.",
        f"added Ana/m1 (working 0.50) Ana: {LEEDS}",
        f"recalled Ana/m1 (working 0.50) Ana: {LEEDS}",
        f"Noted, with 1 memories in mind. Ana: {LEEDS}",
        f"recalled Ana/m1 (working 0.50) Ana: {LEEDS}",
        f"Noted, with 1 memories in mind. Ana: {LEEDS}",
        f"failed Ana/m1 (working 0.20) Ana: {LEEDS}",
        f"added Ana/m2 (working 0.50) Ana: {HULL}",
    ]
    assert f"archived Ana/m1 (archived 0.00) Ana: {LEEDS}" in shown and "Unread" not in result.out
    later = chat(bench, WHERE, "Yes, that's right!", flags=())
    assert "promoted Ana/m2 (history " in later.out
    assert [(each["content"], each["tier"]) for each in stored()] == [(f"Ana: {HULL}", "history")]


@pytest.mark.parametrize(
    ("reaction", "outcome"),
    [("That's right.", "worked"), ("no, that is not true", "failed"), ("No.", "unknown")],
)
def test_a_reaction_rates_only_what_the_last_reply_used(bench, reaction, outcome):
    result = chat(bench, "I keep bees.", "I play the oboe.", "What do I keep?", reaction)

    assert {("Ana/m1", outcome), ("Ana/m2", "unknown")} <= set(changes(result)[-1])


@pytest.mark.parametrize(("old", "new"), [(LEEDS, HULL), ("I keep hens.", "I keep bees.")])
def test_agreeing_with_a_correction_does_not_raise_what_it_corrected(bench, old, new):
    bench.server.respond = Cast(lambda *_: "contradicts", assistant=lambda body: f"I don't forget. {new}")

    result = chat(bench, old, new, "That's right.", "That's right.")

    rated = [[each for each in turn if each[1] in ("worked", "failed")] for turn in changes(result)]
    assert rated == [[], [("Ana/m1", "failed")], [], [("Ana/m2", "worked")]]


@pytest.mark.parametrize("before", [[], [WHERE]])
def test_a_statement_that_refers_back_is_kept_with_what_it_refers_to(bench, before):
    chat(bench, LEEDS, *before, "That's wrong. She lives in Hull.")

    old, new = stored()
    assert new["content"] == f"Ana: {[LEEDS, *before][-1]} That's wrong. She lives in Hull."
    assert old["standing"] == 0.2
    chat(bench, "/forget Ana/m1")
    assert not files_with(bench.home, "Leeds") and "Hull" in stored()[0]["content"]


def test_questions_greetings_and_replies_are_in_no_file(bench):
    lines = ["Hello there!", "Is Zanzibar far?", "where is zanzibar", "do i like Zanzibar", "Thanks, bye."]

    assert changes(chat(bench, *lines, "Hi! I keep bees.")) == [[]] * 5 + [[("Ana/m1", "added")]]

    assert len(prompts(bench, "sidecar")) == 1
    assert [files_with(bench.home, word) for word in ("Zanzibar", "Noted")] == [[], []]


def test_every_statement_of_a_long_message_is_learnt(bench):
    statements = [f"I planted {count} leeks." for count in range(2, 16)]

    chat(bench, " ".join(statements))

    assert {f"Ana: {each}" for each in statements} <= set(contents(stored()))


def test_what_is_forgotten_leaves_the_files_and_the_next_prompt(bench):
    result = chat(bench, "I keep bees.", LEEDS, WHERE, "/forget Ana/m2", "/memories", "That's right.")

    _, _, _, deleted, listed, _ = map(json.loads, result.out.splitlines())
    assert (deleted, contents(listed["memories"])) == ({"deleted": ["Ana/m2"]}, ["Ana: I keep bees."])
    assert "Leeds" not in prompts(bench, "assistant")[-1] and not files_with(bench.home, "Leeds")


def test_it_recalls_what_a_program_added_for_this_user_alone(bench):
    with opened() as memory:
        memory.add(LEEDS, user_id="Ana")
        memory.add(HULL, user_id="Bo")

    result = chat(bench, WHERE, "/forget Bo/m1")

    assert contents(result.json["recalled"]) == [f"user: {LEEDS}"]
    assert "Hull" not in prompts(bench, "assistant")[0]
    assert result.code == 1 and "has no memory" in result.err


@pytest.mark.parametrize("role", ["assistant", "sidecar"])
def test_a_failed_call_stores_nothing_and_the_chat_goes_on(bench, role):
    bench.server.respond = Cast(**{role: lambda body: faults.BLANK if "Leeds" in user_of(body) else None})

    result = chat(bench, LEEDS, "I keep bees.")

    assert result.code == 1 and "A model call failed" in result.err and "Nothing was stored" in result.err
    assert contents(stored(archived=True)) == ["Ana: I keep bees."] and not files_with(bench.home, "Leeds")


@pytest.mark.parametrize("role", ["assistant", "sidecar"])
def test_each_further_attempt_is_announced_with_its_cause(bench, role):
    failures = [faults.BLANK, faults.SERVER_ERROR]
    bench.server.respond = Cast(**{role: lambda body: failures.pop() if failures else None})

    result = chat(bench, LEEDS)

    first, second = (line for line in result.err.splitlines() if line.startswith(f"The {role}'s call failed"))
    assert "500" in first and first.endswith("Attempt 2 of 4…") and second.endswith("Attempt 3 of 4…")
    assert result.code == 0 and changes(result) == [[("Ana/m1", "added")]]


def test_a_server_that_has_gone_is_not_said_to_have_been_waited_for(bench):
    with opened() as memory:
        memory.answer(WHERE, user_id="Ana")
        bench.server.overrides = dict.fromkeys(("/api/chat", "/api/version", "/api/tags"), faults.Broken())

        with pytest.raises(WorkbenchError, match="A model call failed") as failed:
            memory.answer(WHERE, user_id="Ana")

    assert "stayed away" not in str(failed.value)


def test_a_reaction_after_a_failure_is_not_applied_to_an_earlier_reply(bench):
    bench.server.respond = Cast(sidecar=lambda body: faults.BLANK if "oboe" in user_of(body) else None)

    chat(bench, LEEDS, WHERE, "I play the oboe.", "That's wrong.")

    assert [each["standing"] for each in stored()] == [0.5]


def test_ctrl_c_stops_a_reply_and_the_chat_goes_on(bench):
    moved_on = threading.Event()

    def assistant(body):
        if "Leeds" not in user_of(body):
            return moved_on.set()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        moved_on.wait(10)
        return "Too late."

    bench.server.respond = Cast(assistant=assistant)

    result = chat(bench, LEEDS, "I keep bees.", flags=(), typed=True)

    assert result.code == 0 and "Stopped." in result.err and "Too" not in result.out
    assert contents(stored()) == ["Ana: I keep bees."]


def test_a_reply_cannot_steer_the_terminal(bench):
    bench.server.respond = Cast(assistant=lambda body: "\x1b[2J[red]Gone")

    assert "\\x1b[2J[red]Gone\n" in chat(bench, "Hello.", flags=()).out


@pytest.mark.parametrize(
    "flags", [("--model", "ollama:absent"), ("--model", "absent"), ("--set", "models.sidecar=ollama:absent")]
)
def test_a_missing_model_is_named_before_the_first_message_and_is_not_kept(bench, flags):
    for exists in (False, True):
        result = chat(bench, LEEDS, flags=flags)

        assert result.code == 2 and "absent" in result.err and not bench.server.requests
        assert (bench.home / "runs" / "notes").exists() == exists
        assert chat(bench).code == 0


@pytest.mark.parametrize("word", ["/quit", "/exit", "quit", "exit"])
def test_a_word_for_leaving_ends_the_chat_and_is_not_stored(bench, word):
    assert chat(bench, word, LEEDS).code == 0 and stored() == []


def test_a_mistyped_id_costs_the_chat_nothing(bench):
    chat(bench, LEEDS, WHERE, "/forget m1", "That's right.")

    assert WHERE in prompts(bench, "assistant")[-1]
    assert [each["standing"] for each in stored()] == [0.7]
