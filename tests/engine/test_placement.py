"""A model that is off the GPU is reported, whenever that comes about."""

import pytest

from tests.support import faults
from tests.support.bench import MODEL
from tests.support.cast import Cast
from tests.support.servers import ScriptedOllama


def exam(bench, name, *arguments):
    shown = bench.run(name, "--json", "--max-questions", 2, *arguments, strategy="no-memory").json
    slow = [warning for warning in shown["warnings"] if "GPU" in warning]
    return shown["models"][MODEL]["details"].get("size_vram"), slow


@pytest.mark.parametrize(
    ("on_gpu", "words"), [(999, ("99%", "OLLAMA_NUM_PARALLEL")), (0, ("None", "suspend"))]
)
def test_a_remembered_check_does_not_hide_a_spill(bench, on_gpu, words):
    assert exam(bench, "clean", "--set", "cache=true") == (1000, [])
    bench.server.size_vram = on_gpu
    recorded, (warning,) = exam(bench, "spilt", "--set", "cache=true", "--seed", 1)
    assert recorded == on_gpu
    assert all(word in warning for word in words)


def test_a_spill_in_mid_run_is_logged_once_and_outlasts_its_cause(bench, monkeypatch):
    monkeypatch.setattr("workbench.engine.model_records._LOOK_SECONDS", 0)

    def respond(body):
        bench.server.size_vram = 600 if len(bench.server.requests) in (2, 3) else 1000
        return Cast()(body)

    bench.server.respond = respond
    recorded, (warning,) = exam(bench, "r")
    assert (recorded, "60%" in warning) == (1000, True)
    assert (bench.home / "runs/r/run.log").read_text().count(warning) == 1


def test_the_slow_host_is_named_even_if_every_reply_is_bad(bench):
    bench.server.respond = lambda body: faults.CUT_OFF
    with ScriptedOllama(bench.server.respond) as second:
        second.size_vram = 0
        _, (warning,) = exam(bench, "r", "--set", f"chat.hosts={bench.server.url},{second.url}")
    assert second.url in warning


def test_a_server_that_is_too_busy_to_tell_costs_no_reply(bench):
    bench.server.overrides["/api/ps"] = faults.BUSY
    assert exam(bench, "r") == (None, [])
    assert bench.show("r")["status"] == "complete"
