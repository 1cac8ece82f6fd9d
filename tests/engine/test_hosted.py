import pytest

from tests.support import faults
from tests.support.cast import Cast
from tests.support.servers import ScriptedCompatible

KEY = "sk-0123456789abcdef-secret"
GRADED = (
    "--max-questions",
    2,
    "--grader",
    "openai:judge",
    "--grader",
    "rules",
    "--set",
    "cache=true",
    "--json",
)


@pytest.fixture
def hosted(monkeypatch):
    with ScriptedCompatible(Cast(), rejects=("temperature",)) as server:
        server.served_model = "judge-2026-01-01"
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield server


def test_every_run_settles_anew_what_a_hosted_model_accepts(bench, hosted):
    for seed in (1, 2):
        result = bench.run(f"r{seed}", *GRADED, "--seed", seed, strategy="no-memory")
        assert (result.code, result.json["models"]["openai:judge"]["digest"]) == (0, "judge-2026-01-01")


def test_an_empty_balance_pauses_that_grader_and_the_key_is_written_nowhere(bench, hosted):
    echo = faults.Raw(500, {"error": {"message": f"Something broke for the key {KEY}"}})
    replies = iter([echo])
    hosted.respond = lambda body: next(replies, faults.NO_QUOTA)
    result = bench.run("r", *GRADED, strategy="no-memory")
    graders = result.json["graders"]
    assert (result.code, graders["openai:judge"]["ungraded"], graders["rules"]["ungraded"]) == (1, 4, 0)
    assert bench("export", "--jsonl", bench.home / "out").code == 0
    written = b"".join(path.read_bytes() for path in bench.home.rglob("*") if path.is_file())
    assert (b"Something broke" in written, KEY.encode() in written) == (True, False)
    assert KEY not in result.out + result.err

    hosted.respond = Cast()
    assert bench("resume", "r").code == 0


WRONG, CORRECT = (f'{{"reasoning": "x", "verdict": "{verdict}"}}' for verdict in ("wrong", "correct"))


@pytest.mark.parametrize(
    ("reply", "statuses"),
    [
        (faults.thinks(CORRECT, WRONG), []),
        (faults.thinks(CORRECT, WRONG, opening_tag=False), []),
        (faults.minimax_error(1000), ["unavailable"]),
        (faults.NULL_CONTENT, ["budget_exhausted"]),
        (faults.PROSE, ["invalid"]),
        (faults.rate_limited(0), ["unavailable"]),
        (faults.rate_limited("Mon, 01 Jan 2024 00:00:00 GMT"), ["unavailable"]),
        (faults.BAD_GATEWAY, ["unavailable"]),
    ],
)
def test_no_odd_reply_becomes_a_verdict(bench, hosted, reply, statuses):
    hosted.rejects = ("max_tokens", "temperature")
    hosted.respond = lambda body: reply if len(hosted.requests) == 1 else WRONG
    result = bench.run("r", *GRADED, "--max-questions", 1, strategy="no-memory")
    assert (result.code, result.json["graders"]["openai:judge"]["wrong"]) == (0, 2)
    assert [
        status for (status,) in bench.sql("r", "SELECT status FROM llm_calls WHERE status != 'ok'")
    ] == statuses
