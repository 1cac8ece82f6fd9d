import random
import shutil
import signal
import threading

import pytest

from tests.support import faults
from tests.support.bench import conversation
from tests.support.cast import Cast

FACTS = [f"Ana walked {n} miles." for n in range(1, 9)]


class Ambush:
    """Lets `calls` replies through, and holds the next one back for good."""

    def __init__(self, calls):
        self.left = calls
        self.reached = threading.Event()

    def __call__(self, body):
        self.left -= 1
        if self.left == -1:
            self.reached.set()
            return faults.SILENCE
        return Cast()(body)


def held_at(bench, calls, *arguments):
    bench.server.respond = ambush = Ambush(calls)
    process = bench.spawn(*arguments)
    assert ambush.reached.wait(120), process.kill() or process.communicate()
    return process


def test_interruptions_in_every_phase_lose_only_the_call_in_flight(bench):
    bench.run("unbroken", strategy="tag-cascade")
    unbroken = list(bench.server.requests)
    bench.server.requests.clear()

    command = bench.run_arguments("broken", strategy="tag-cascade")
    blows = [(6, signal.SIGKILL), (17, signal.SIGINT), (25, signal.SIGKILL), (20, signal.SIGKILL)]
    for calls, blow in blows:
        process = held_at(bench, calls, *command)
        process.send_signal(blow)
        _, err = process.communicate()
        if blow == signal.SIGINT:
            assert (process.returncode, "workbench resume broken" in err, "Traceback" in err) == (
                130,
                True,
                False,
            )
        assert bench.show("broken")["status"] == "stopped"
        bench.server.requests.pop()
        command = ["resume", "broken"]
    bench.server.respond = Cast()
    assert bench(*command).code == 0
    assert bench.server.requests == unbroken
    assert bench.results("broken") == bench.results("unbroken")


def test_kills_between_calls_change_no_result(bench):
    """The kill lands while the run is digesting a reply: in the store, the journal or Chroma."""
    bench.run("unbroken")
    chance, command = random.Random(7), bench.run_arguments("broken")
    for _ in range(4):
        countdown = [4 * chance.randint(1, 2)]

        def respond(body, countdown=countdown):
            countdown[0] -= 1
            if countdown[0] == 0:
                threading.Timer(chance.uniform(0, 0.02), process.kill).start()  # noqa: B023
            return Cast()(body) if countdown[0] >= 0 else faults.SILENCE

        bench.server.respond = respond
        process = bench.spawn(*command)
        process.communicate(timeout=120)
        assert process.returncode == -signal.SIGKILL
        command = ["resume", "broken"]
    bench.server.respond = Cast()
    assert bench(*command).code == 0
    assert bench.results("broken") == bench.results("unbroken")


def test_a_second_process_is_refused_and_stop_ends_the_first(bench):
    process = held_at(bench, 5, *bench.run_arguments("r"))
    shown = bench.show("r")
    assert (shown["status"], shown["progress"]["learn"]["done"]) == ("running", 1)
    assert shown["progress"]["learn"]["seconds_left"] > 0
    second = bench("resume", "r")
    assert (second.code, "Another process" in second.err) == (2, True)
    assert bench("stop", "r").code == 0
    process.communicate()
    assert (process.returncode, bench.show("r")["status"]) == (130, "stopped")
    assert "not running" in bench("stop", "r").err


@pytest.fixture
def unfinished(bench):
    dataset = bench.dataset(conversation("c", FACTS))
    bench.server.respond = Cast(reader=lambda body: faults.BLANK)
    assert bench.run("r", dataset=dataset).code == 1
    bench.server.respond = Cast()
    bench.server.requests.clear()
    return dataset


@pytest.mark.parametrize("change", ["dataset", "digest", "setting", "model", "prompt"])
def test_a_change_blocks_a_resume_and_is_named(bench, unfinished, change):
    arguments = {"setting": ("--set", "retrieval.budget=4"), "model": ("--model", "ollama:other")}.get(
        change, ()
    )
    if change == "dataset":
        bench.dataset(conversation("c", FACTS[1:]))
    elif change == "digest":
        bench.server.digest = "ab" * 32
    elif change == "prompt":
        bench.sql("r", "UPDATE run SET value = json_set(value, '$.reader', 'older') WHERE key = 'prompts'")
    result = bench("resume", "r", *arguments)
    named = {"setting": "retrieval.budget (8 → 4)", "model": "ollama:other", "prompt": "reader"}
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
