"""A failure is never a result."""

import json

import pytest

from tests.support import faults
from tests.support.bench import MODEL, conversation
from tests.support.cast import Cast, question_of, role_of, user_of
from workbench.models.options import ChatOptions

TEN = [(f"Question {n}?", "Bees") for n in range(1, 11)]
BAD_REPLIES = [faults.BLANK, faults.CUT_OFF, faults.ONLY_THINKING, faults.NOT_DONE]
OUTAGES = [faults.SERVER_ERROR, faults.BUSY, faults.ERROR_FRAME, faults.ENDS_EARLY, faults.TOOL_PARSE_ERROR]


def exam(bench, *arguments, questions=TEN):
    dataset = bench.dataset(conversation("c", ["Ana keeps bees."], questions))
    return bench.run("r", "--json", *arguments, dataset=dataset, strategy="no-memory")


def first(*replies):
    waiting = list(replies)
    return lambda body: waiting.pop(0) if waiting else None


@pytest.mark.parametrize("fault", [*BAD_REPLIES, *OUTAGES, faults.OVERFLOW])
def test_failed_answers_are_errors_and_only_they_are_asked_again(bench, fault):
    failing = {"Question 4?", "Question 5?", "Question 6?"}
    bench.server.respond = Cast(reader=lambda body: fault if question_of(body) in failing else "Bees")
    result = exam(bench)
    assert result.code == 1
    assert [result.json[key] for key in ("status", "answered", "errors")] == ["incomplete", 7, 3]
    rules = result.json["graders"]["rules"]
    assert [rules[key] for key in ("correct", "wrong", "errors", "accuracy")] == [7, 0, 3, 1]
    assert bench.sql("r", "SELECT answer FROM answers WHERE status = 'error'") == [(None,)] * 3

    bench.server.respond = Cast()
    bench.server.requests.clear()
    resumed = bench("resume", "r", "--json")
    assert (resumed.code, resumed.json["answered"], resumed.json["errors"]) == (0, 10, 0)
    assert sorted(map(question_of, bench.server.requests)) == sorted([*failing] * 2)


def test_a_bad_reply_is_retried_with_sampling_and_an_outage_unchanged(bench):
    bench.server.respond = Cast(reader=first(faults.BUSY, faults.CUT_OFF, faults.BLANK))
    assert exam(bench, "--grader", "rules", questions=TEN[:1]).code == 0
    calls = bench.sql(
        "r", "SELECT status, temperature, max_tokens, seed - min(seed) OVER () FROM llm_calls ORDER BY id"
    )
    assert calls == [
        ("unavailable", 0, 200, 0),
        ("budget_exhausted", 0, 200, 0),
        ("empty", 0.4, 400, 1),
        ("ok", 0.4, 400, 2),
    ]


def test_a_prompt_that_is_too_long_is_neither_cut_nor_retried(bench):
    dataset = bench.dataset(conversation("c", ["word " * 3000]))
    result = bench.run("r", "--set", "chat.context_tokens=2048", dataset=dataset, strategy="full-context")
    assert (result.code, len(bench.server.requests)) == (1, 1)
    assert "chat.context_tokens" in result.out


@pytest.mark.parametrize(
    "reply",
    [
        "INCORRECT",
        "Not correct",
        "correct or wrong",
        '{"correct": "false"}',
        '{"reasoning": "x", "verdict": "incorrect"}',
        '{"reasoning": "x", "verdict": "wrong", "verdict": "correct"}',
        '{"reasoning": "x", "verdict": "wrong"} {"reasoning": "x", "verdict": "correct"}',
        '{"reasoning": "x", "verdict": "corr',
        '<think>{"reasoning": "x", "verdict": "correct"}</think>',
        '<think>{"reasoning": "x", "verdict": "correct"}',
        faults.Said("", thinking='{"reasoning": "x", "verdict": "correct"}'),
    ],
)
def test_an_unclear_verdict_is_ungraded(bench, reply):
    bench.server.respond = Cast(grader=lambda body: reply)
    result = exam(bench, questions=TEN[:1])
    score = result.json["graders"][MODEL]
    assert (result.code, score["ungraded"], score["accuracy"]) == (1, 1, None)
    assert result.json["graders"]["rules"]["ungraded"] == 0


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"reasoning": "x", "verdict": "wrong"}\n```',
        'Here you are: {"reasoning": "It is not correct.", "verdict": "WRONG"} Done.',
        '<think>{"reasoning": "x", "verdict": "correct"}</think>{"reasoning": "x", "verdict": "wrong"}',
    ],
)
def test_a_clear_verdict_is_read_through_its_wrapping(bench, reply):
    bench.server.respond = Cast(grader=lambda body: reply)
    assert exam(bench, questions=TEN[:1]).json["graders"][MODEL]["wrong"] == 1


def test_a_grader_that_is_refused_stops_alone(bench):
    bench.server.respond = Cast(grader=lambda body: faults.MODEL_GONE)
    graders = exam(bench).json["graders"]
    assert (graders[MODEL]["ungraded"], graders["rules"]["ungraded"]) == (10, 0)
    assert [role_of(body) for body in bench.server.requests].count("grader") == 1


@pytest.mark.parametrize(
    ("fault", "fix"), [(faults.THINK_REFUSED, "chat.think"), (faults.MODEL_GONE, "pull")]
)
def test_a_reader_that_is_refused_ends_the_run_with_the_fix(bench, fault, fix):
    bench.server.respond = Cast(reader=lambda body: fault)
    result = exam(bench)
    assert (result.code, result.json["answered"], len(bench.server.requests)) == (1, 0, 1)
    assert fix in result.json["reason"]


def test_a_cloud_alias_gets_no_prompt_without_consent(bench):
    bench.server.remote_host = "https://example.invalid"
    assert (exam(bench).code, bench.server.requests, bench.server.probes) == (2, [], [])
    assert exam(bench, "--set", "chat.allow_cloud=true", questions=TEN[:1]).code == 0


def test_a_server_that_stays_away_ends_the_run_early(bench):
    bench.server.respond = Cast(reader=lambda body: faults.SERVER_ERROR)
    result = exam(bench)
    assert (result.code, result.json["errors"]) == (1, 5)
    assert "5 times in a row" in result.json["reason"]


@pytest.mark.parametrize(
    "garble",
    [
        lambda good, body: "Here are the facts.",
        lambda good, body: json.dumps(good)[:-9],
        lambda good, body: json.dumps(body["format"]),
        lambda good, body: json.dumps(good["facts"]),
        lambda good, body: {"summary": good["summary"], "memories": good["facts"], "tags": []},
        lambda good, body: good | {"checks": {}},
        lambda good, body: good | {"checks": dict.fromkeys(good["checks"], "great")},
        lambda good, body: good | {"facts": [{"line": 3, "text": "Ana walked.", "tags": []}]},
        lambda good, body: good | {"summary": " "},
    ],
)
def test_a_turn_that_keeps_failing_holds_up_its_own_conversation(bench, garble):
    facts = [f"Ana walked {n} miles." for n in range(1, 7)]
    dataset = bench.dataset(conversation("a", facts), conversation("b", ["Ana keeps bees."]))
    bench.run("unbroken", dataset=dataset)

    def sidecar(body):
        return garble(Cast().sidecar(user_of(body)), body) if "1. Ana walked 3" in user_of(body) else None

    bench.server.respond = Cast(sidecar=sidecar)
    result = bench.run("r", "--json", dataset=dataset)
    assert (result.code, result.json["answered"], result.json["calls"]["invalid"]) == (1, 1, 4)
    assert "a is held up at turn 2" in result.json["reason"]
    assert bench.sql("r", "SELECT step FROM dialogue_turns") == [("learn:a/1",), ("learn:b/1",)]

    bench.server.respond = Cast()
    assert bench("resume", "r").code == 0
    assert bench.results("r") == bench.results("unbroken")


def test_no_facts_is_a_result_but_an_empty_store_is_not_examined(bench):
    bench.server.respond = Cast(sheet=lambda body: {"facts": []})
    result = bench.run("r", "--json", "--set", "sheets=model")
    assert (result.code, result.json["answered"], list(result.json["calls"])) == (1, 0, ["ok"])
    assert "Nothing was stored" in result.json["reason"]


def test_odd_characters_from_a_model_are_stored_and_shown_as_text(bench):
    odd = "[/bold] \x1b[2J \0 \ud83d bees"
    bench.server.respond = Cast(
        reader=lambda body: odd, assistant=lambda body: odd, speaker=lambda body: {"1": odd, "2": odd}
    )
    assert bench.run("r", "--max-turns", 2, "--max-questions", 1).code == 0
    assert bench.sql("r", "SELECT DISTINCT answer FROM answers") == [("[/bold] \x1b[2J \ufffd ? bees",)]


_LOOP = {"error": "prediction aborted, token repeat limit reached"}


@pytest.mark.parametrize(
    "loop", [faults.Raw(500, _LOOP), faults.Raw(200, faults.frame("la") + json.dumps(_LOOP))]
)
def test_a_reply_that_loops_is_tried_again_with_sampling(bench, loop):
    bench.server.respond = Cast(reader=lambda body: None if body["options"]["temperature"] else loop)
    result = bench.run("r", "--max-questions", 1, "--json", strategy="no-memory")
    assert (result.code, result.json["calls"]["budget_exhausted"]) == (0, 2)


@pytest.mark.parametrize(
    ("listing", "cause"),
    [
        (faults.Raw(429, "slow down"), "is busy"),
        (faults.Broken(("{",), hang=True), "No Ollama server answers"),
    ],
)
def test_the_model_list_has_a_deadline_and_may_be_busy(bench, monkeypatch, listing, cause):
    monkeypatch.setattr("workbench.models.ollama.server._LOOKUP", ChatOptions(total_seconds=1))
    bench.server.overrides["/api/tags"] = listing
    refused = bench.run("r", strategy="no-memory")
    assert (refused.code, cause in refused.err) == (2, True)


def test_a_resume_is_not_advised_after_an_overflow(bench):
    bench.server.respond = Cast(reader=lambda _: faults.OVERFLOW)
    result = bench.run("r", "--max-questions", 1, strategy="no-memory")
    assert (result.code, "Continue with" in result.out, "a new run or a reexam" in result.out) == (
        1,
        False,
        True,
    )
