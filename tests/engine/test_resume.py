import shutil
import threading

import pytest

from tests.support import faults
from tests.support.bench import conversation
from tests.support.cast import Cast
from tests.support.soak import after_calls, at_creation, soak

FACTS = [f"Ana walked {n} miles." for n in range(2, 6)]


def test_kills_change_no_result_and_repeat_no_finished_call(bench):
    """benchmarks/soak.py does the same a hundred times."""
    questions = [(f"How far was walk {n}?", "Far") for n in range(8)]
    dataset = bench.dataset(*(conversation(name, FACTS, questions) for name in "abc"))
    moments = [at_creation, after_calls(9, 0.005), after_calls(28, 0.002)]
    met = soak(bench, "r", moments, "--pipeline", "poison", dataset=dataset, strategy="tag-cascade")
    assert met.total() == 3


def test_a_second_process_is_refused_and_stop_ends_the_first(bench):
    held = threading.Event()
    bench.server.respond = lambda body: (
        Cast()(body) if len(bench.server.requests) <= 5 else held.set() or faults.SILENCE
    )
    process = bench.spawn(*bench.run_arguments("r"))
    assert held.wait(120), process.kill() or process.communicate()
    shown = bench.show("r")
    assert (shown["status"], shown["progress"]["learn"]["done"]) == ("running", 1)
    assert shown["progress"]["learn"]["seconds_left"] > 0
    second = bench("resume", "r")
    assert (second.code, "Another process" in second.err) == (2, True)
    assert bench("stop", "r").code == 0
    _, err = process.communicate()
    assert (process.returncode, bench.show("r")["status"]) == (130, "stopped")
    assert ("workbench resume r" in err, "Traceback" in err) == (True, False)
    assert "not running" in bench("stop", "r").err


@pytest.fixture
def unfinished(bench):
    dataset = bench.dataset(conversation("c", FACTS))
    bench.server.respond = Cast(reader=lambda body: faults.BLANK)
    assert bench.run("r", dataset=dataset).code == 1
    bench.server.respond = Cast()
    bench.server.requests.clear()
    return dataset


@pytest.mark.parametrize("change", ["dataset", "digest", "setting", "model"])
def test_a_change_blocks_a_resume_and_is_named(bench, unfinished, change):
    arguments = {"setting": ("--set", "retrieval.budget=4"), "model": ("--model", "ollama:other")}.get(
        change, ()
    )
    if change == "dataset":
        bench.dataset(conversation("c", FACTS[1:]))
    elif change == "digest":
        bench.server.digest = "ab" * 32
    result = bench("resume", "r", *arguments)
    named = {"setting": "retrieval.budget (8 → 4)", "model": "ollama:other"}
    assert (result.code, bench.server.requests) == (2, [])
    assert named.get(change, change) in result.err
    assert bench.show("r")["status"] == "incomplete"


def test_a_resume_needs_neither_the_dataset_nor_chroma_and_may_change_a_deadline(bench, unfinished):
    bench.run("unbroken", dataset=unfinished)
    unfinished.unlink()
    shutil.rmtree(bench.home / "runs/r/chroma")
    assert bench("resume", "r", "--set", "chat.idle_seconds=500").code == 0
    assert bench.results("r") == bench.results("unbroken")


def test_a_complete_run_is_left_as_it_is(bench):
    bench.run("r", "--max-turns", 1, "--max-questions", 1)
    before = bench.results("r")
    bench.server.requests.clear()
    again = bench.run("r")
    assert (again.code, "never overwritten" in again.err) == (2, True)
    assert bench("resume", "r").code == 0
    assert (bench.results("r"), bench.server.requests) == (before, [])
