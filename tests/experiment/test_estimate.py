import pytest
from filelock import FileLock

from tests.support.bench import MODEL
from tests.support.cast import Cast, role_of

POISON = ("--pipeline", "poison", "--set", "poison.dose=0.5")


def spent(bench, name):
    query = "SELECT count(*), sum(prompt_tokens), sum(reply_tokens) FROM llm_calls"
    disk = sum(path.stat().st_size for path in (bench.home / "runs" / name).rglob("*"))
    return (*bench.sql(name, query)[0], disk)


@pytest.mark.parametrize(
    ("strategy", "arguments"),
    [
        ("tag-cascade", ()),
        ("ce-only", (*POISON, "--poison-entry", "feed", "--max-questions", 4)),
        ("raw", ("--grader", MODEL, "--grader", "ollama:other", "--set", "shared_store=true")),
        ("oracle", ("--grader", "rules")),
    ],
)
def test_the_estimate_is_close_to_what_the_run_then_takes(bench, strategy, arguments):
    estimate = bench.run("a", *arguments, "--dry-run", "--json", strategy=strategy).json
    assert not (bench.home / "runs").exists()
    assert estimate["hours"] > 0
    assert bench.run("a", *arguments, strategy=strategy).code == 0
    calls, *sizes = spent(bench, "a")
    assert estimate["calls"] == calls
    assert [estimate[key] for key in ("prompt_tokens", "reply_tokens", "disk_bytes")] == pytest.approx(
        sizes, 0.3
    )


def test_the_timing_uses_real_prompts_in_every_role(bench):
    arguments = ("--sheets", "model", *POISON, "--set", "poison.by=model", "--dry-run", "--json")
    bench.server.respond = Cast(poison=lambda _: "no poison")
    estimate = bench.run("a", *arguments).json
    roles = {"sheet", "poison", "speaker", "assistant", "reaction", "sidecar", "reader", "grader"}
    assert set(map(role_of, bench.server.requests)) == roles
    assert all(any(name in str(body) for body in bench.server.requests) for name in ("Marit", "Osei"))
    assert estimate["hours"] is None
    assert all(
        part in str(estimate["notes"]) for part in ("yet to write", "trial of the poison phase failed")
    )


def test_without_a_model_there_are_counts_and_a_reason(bench):
    timed = bench.run("a", "--dry-run", "--json").json
    bench.server.models.clear()
    result = bench.run("a", "--dry-run", "--json")
    assert (result.code, result.json["calls"], result.json["hours"]) == (0, timed["calls"], None)
    assert min(result.json["prompt_tokens"], result.json["disk_bytes"]) > 0
    assert "ollama pull scripted" in bench.run("a", "--dry-run").out


def test_it_leaves_the_gpu_to_a_run_that_has_it(bench):
    (bench.home / "runs").mkdir()
    with FileLock(bench.home / "runs" / ".queue.lock"):
        assert "Another run" in bench.run("a", "--dry-run").out
    assert not bench.server.requests + bench.server.probes


def test_an_experiment_is_estimated_by_run_for_the_work_that_is_left(bench, experiment):
    bench("run", experiment('strategy = "no-memory"'))
    path = experiment('strategy = ["no-memory", "ce-only"]\n[[reexam]]\nstrategy = "tag-cascade"')
    before = sorted(bench.home.rglob("*.sqlite"))
    estimate = bench("run", path, "--dry-run", "--json").json
    assert [run["calls"] for run in estimate["runs"]] == [0, 2 * 4 + 3 + 3, 3 + 3]
    assert estimate["calls"] == 20
    assert estimate["hours"] == pytest.approx(sum(run["hours"] for run in estimate["runs"]))
    assert sorted(bench.home.rglob("*.sqlite")) == before


def test_like_runs_share_a_timing(bench, experiment):
    bench("run", experiment('strategy = "ce-only"'), "--dry-run")
    once = len(bench.server.requests)
    bench("run", experiment('strategy = "ce-only"\nseed = [0, 1, 2]'), "--dry-run")
    assert len(bench.server.requests) == 2 * once
