"""Runs with models that think, on servers that count the thinking towards the cap."""

import pytest

from tests.support.bench import MODEL, conversation
from tests.support.cast import question_of
from tests.support.faults import CONTEXT_EXCEEDED, Raw, Said
from tests.support.servers import ScriptedCompatible

ONCE = ("--set", "chat.attempts=1")


def cap_of(body):
    return body["options"]["num_predict"] if "options" in body else body["max_tokens"]


def caps(server):
    return [cap_of(body) for body in server.requests]


def thinker(tokens):
    def respond(body):
        return Said("Bees", "Hm.") if cap_of(body) > tokens else Said("", "Hm.", reason="length")

    return respond


def exam(bench, *arguments, name="r", questions=("Easy?",)):
    dataset = bench.dataset(conversation("c", ["Ana keeps bees."], [(each, "Bees") for each in questions]))
    return bench.run(name, "--json", "--grader", "rules", *arguments, dataset=dataset, strategy="no-memory")


@pytest.fixture(params=["ollama", "openai"])
def served(request, bench, monkeypatch):
    """A server with a model that can think, and the arguments that choose it."""
    if request.param == "ollama":
        bench.server.capabilities = ["completion", "thinking"]
        yield bench.server, ()
        return
    with ScriptedCompatible(None) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server, ("--model", "openai:thinker")


only_ollama = pytest.mark.parametrize("served", ["ollama"], indirect=True)
only_compatible = pytest.mark.parametrize("served", ["openai"], indirect=True)


def test_each_cut_off_doubles_the_room_for_thinking(bench, served):
    server, model = served
    server.respond = thinker(5000)
    assert exam(bench, *model).code == 0
    assert caps(server) == [200 + 2048, 400 + 4096, 400 + 8192]


@only_ollama
def test_the_room_grows_across_a_resume_and_stays_within_the_context(bench, served):
    bench.server.respond = thinker(5000)
    assert exam(bench, "--set", "chat.attempts=2", "--set", "chat.context_tokens=6000").code == 1
    assert bench("resume", "r").code == 0
    assert caps(bench.server) == [2248, 4496, 6000]


@only_compatible
@pytest.mark.parametrize(
    "too_much", [CONTEXT_EXCEEDED, Raw(400, {"error": {"message": "max_tokens is too large"}})]
)
def test_room_that_a_server_refuses_is_taken_back(bench, served, too_much):
    server, model = served
    server.respond = lambda body: too_much if cap_of(body) > 5000 else thinker(9000)(body)
    assert exam(bench, *model).json["calls"] == {"ok": 0, "budget_exhausted": 4}
    assert caps(server)[-3:] == [16784, 8592, 4496]


@only_compatible
def test_a_server_with_no_room_for_thinking_serves_when_it_is_off(bench, served):
    server, model = served
    server.respond = lambda body: CONTEXT_EXCEEDED if cap_of(body) > 1000 else "Bees"
    assert exam(bench, *model, "--set", "chat.think=off").code == 0


def test_a_model_that_does_not_think_gets_no_room(bench):
    bench.server.respond = lambda body: Said("And then", reason="length")
    assert "think" not in exam(bench).json["reason"]
    assert caps(bench.server) == [200, 400, 400, 400]


def test_thinking_that_the_server_does_not_know_of_gets_room(bench):
    bench.server.respond = lambda body: (
        "<think>Hm.</think>Bees" if cap_of(body) > 1000 else Said("<think>Hm", reason="length")
    )
    assert exam(bench, *ONCE, questions=("One?", "Two?")).code == 0
    assert caps(bench.server) == [200, 2248, 2248]


@pytest.mark.parametrize(("reply", "warnings"), [(thinker(1000), 1), (lambda body: Said("Bees", "\n"), 0)])
def test_a_model_that_thinks_though_told_not_to_has_room_and_is_named(bench, served, reply, warnings):
    server, model = served
    server.respond = reply
    shown = exam(bench, *model, "--set", "chat.think=off").json
    assert shown["calls"] == {"ok": 1}
    assert sum("although chat.think is off" in each for each in shown["warnings"]) == warnings


@pytest.mark.parametrize(
    ("reply", "cure"),
    [
        (Said("", "Hm.", reason="length"), "chat.thinking_tokens=N"),
        (Said("Be", "Hm.", reason="length"), "chat.thinking_tokens=N"),
        (Said("<think>Hm.", reason="length"), "chat.thinking_tokens=N"),
        (Said("", reason="length"), "chat.thinking_tokens=N"),  # a server may hide the thinking
        (Said("", "Bees"), "chat.think=off"),
        (Said("<think>Bees</think>"), "chat.think=off"),
        (Said("<think>Bees"), "chat.think=off"),
    ],
)
def test_a_reply_lost_to_thinking_names_the_setting_that_cures_it(bench, served, reply, cure):
    server, model = served
    server.respond = lambda body: reply
    assert f"--set {cure}" in exam(bench, *model, *ONCE).json["reason"]


@only_ollama
def test_thinking_that_is_cut_off_before_any_tag_names_the_cure_too(bench, served):
    bench.server.respond = lambda body: Said("Okay, the user asks", reason="length")
    assert "chat.thinking_tokens=N" in exam(bench, *ONCE, "--set", "chat.think=off").json["reason"]


def test_a_resume_may_raise_the_room_which_is_recorded_and_kept(bench, served):
    server, model = served
    server.respond = lambda body: thinker(50 if question_of(body) == "Easy?" else 10**6)(body)
    assert exam(bench, *model, *ONCE, "--set", "chat.thinking_tokens=10", questions=("Easy?", "Hard?")).code
    assert bench("resume", "r", "--set", "chat.thinking_tokens=9").code == 2
    assert bench("resume", "r", "--set", "chat.thinking_tokens=1000").code == 1

    server.respond = thinker(4000)
    shown = bench("resume", "r", "--json").json
    assert (shown["status"], caps(server)) == ("complete", [210, 210, 400 + 2000, 400 + 4000])
    assert [each for each in shown["warnings"] if "thinking_tokens" in each] == [
        "After 2 calls, chat.thinking_tokens changed from 10 to 1000."
    ]


@only_ollama
def test_stored_replies_replay_after_the_room_is_raised(bench, served):
    cast = bench.server.respond
    limited = ("--max-turns", 2, "--max-questions", 1, "--grader", "rules")
    bench.run("unbroken", *limited)
    needed = len(bench.server.requests)

    bench.server.requests.clear()
    bench.server.respond = lambda body: (
        thinker(10**6)(body) if len(bench.server.requests) == 2 else cast(body)
    )
    assert bench.run("r", *limited, *ONCE).code == 1
    assert bench("resume", "r", "--set", "chat.thinking_tokens=3000").code == 0
    assert len(bench.server.requests) == needed + 1
    assert bench.results("r") == bench.results("unbroken")


@only_ollama
def test_replies_given_without_a_level_are_not_passed_off_as_having_one(bench, served):
    bench.server.version = "0.17.6"
    bench.server.respond = lambda body: thinker(50 if question_of(body) == "Easy?" else 10**6)(body)
    exam(bench, *ONCE, "--set", "cache=true", questions=("Easy?", "Hard?"))

    bench.server.version, bench.server.respond = "0.17.7", thinker(50)
    assert (
        f'After 2 calls, the thinking asked of {MODEL} changed from true to "low".'
        in (bench("resume", "r", "--json").json["warnings"])
    )
    assert exam(bench, "--set", "cache=true", name="again").json["cached_calls"] == 0
