"""What an unattended run meets: other runs, outages, a full disk, a closed terminal."""

import os
import sqlite3
import threading
from collections import namedtuple
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support import faults
from tests.support.bench import conversation
from tests.support.cast import Cast, question_of, role_of
from tests.support.waiting import until
from workbench.workspace import RunFolder

SMALL = ("--max-turns", 2, "--max-questions", 2)


def in_background(action):
    results = []
    thread = threading.Thread(target=lambda: results.append(action()))
    thread.start()
    return lambda: thread.join() or results[0]


def test_results_do_not_depend_on_concurrency_and_the_limit_is_kept(bench):
    dataset = bench.dataset(
        *(conversation(f"c{n}", [f"Ana ran {m} miles." for m in range(6)]) for n in range(4))
    )
    bench.run("one", dataset=dataset)
    in_flight, peaks, together = [], [], threading.Barrier(3, timeout=60)

    def respond(body):
        in_flight.append(body)
        peaks.append(len(in_flight))
        if len(peaks) <= 3:
            together.wait()
        in_flight.remove(body)
        return Cast()(body)

    bench.server.respond = respond
    assert bench.run("three", "--set", "concurrency=3", dataset=dataset).code == 0
    assert max(peaks) == 3
    assert bench.results("three") == bench.results("one")


def test_a_repeated_run_makes_no_call_and_says_so(bench):
    flaky = [faults.CUT_OFF]
    bench.server.respond = Cast(reader=lambda body: flaky.pop() if flaky else None)
    cached = (*SMALL, "--set", "cache=true", "--json")
    first = bench.run("first", *cached).json
    bench.server.requests.clear()
    bench.server.probes.clear()
    second = bench.run("second", *cached).json
    assert (bench.server.requests, bench.server.probes) == ([], [])
    assert (first["cached_calls"], second["cached_calls"], second["calls"]) == (0, 24, {"ok": 24})
    assert bench.results("second") == bench.results("first")


@pytest.mark.parametrize("change", ["digest", "seed=1", "chat.context_tokens=4096", "cache=false", "damage"])
def test_the_cache_answers_only_for_the_very_same_call(bench, change):
    arguments = ("--max-questions", 1, "--set", "cache=true", "--json")
    bench.run("first", *arguments, strategy="no-memory")
    if change == "digest":
        bench.server.digest = "ab" * 32
    elif change == "damage":
        (bench.home / "runs/.cache/replies.sqlite").write_bytes(b"junk" * 999)
    else:
        arguments += ("--set", change)
    second = bench.run("second", *arguments, strategy="no-memory")
    assert (second.code, second.json["cached_calls"]) == (0, 0)


@pytest.mark.parametrize("outage", [faults.DROPPED, faults.BUSY, faults.SILENCE])
def test_a_run_waits_out_an_outage_and_says_so(bench, outage):
    bench.run("unbroken", *SMALL)
    server = bench.server

    def go_away(body):
        server.respond, server.probe_reply = (lambda body: outage), outage
        return outage

    def come_back():
        until(lambda: bench.journal("r").exists() and "Waiting" in str(bench.entry("r", "reason")))
        server.respond, server.probe_reply = Cast(), "OK"

    server.respond = Cast(sidecar=go_away)
    returned = in_background(come_back)
    patience = ("--set", "chat.first_token_seconds=1", "--set", "chat.attempts=1", "--set", "concurrency=2")
    assert bench.run("r", *SMALL, *patience).code == 0
    returned()
    assert bench.results("r") == bench.results("unbroken")


def test_a_server_that_comes_back_with_another_model_ends_the_run(bench):
    def restart(body):
        bench.server.digest = "ab" * 32
        return faults.DROPPED

    bench.server.respond = Cast(reader=restart)
    result = bench.run("r", "--json", strategy="no-memory")
    assert (result.code, result.json["answered"], "digest" in result.json["reason"]) == (1, 0, True)


def test_waiting_has_a_limit(bench):
    def go_away(body):
        bench.server.probe_reply = faults.DROPPED
        return faults.DROPPED

    bench.server.respond = go_away
    result = bench.run("r", "--json", "--set", "chat.outage_minutes=0.001", strategy="no-memory")
    assert (result.code, "stayed away" in result.json["reason"]) == (1, True)


def test_a_request_that_alone_breaks_the_connection_is_one_error(bench):
    bench.server.respond = Cast(
        reader=lambda body: faults.DROPPED if "tortoise?" in question_of(body) else None
    )
    result = bench.run("r", "--json", strategy="no-memory")
    assert (result.json["answered"], result.json["errors"]) == (18, 2)


def test_a_full_disk_stops_the_run_cleanly(bench, monkeypatch):
    bench.run("unbroken", *SMALL)
    bench.server.requests.clear()
    usage = namedtuple("usage", "free")
    with monkeypatch.context() as patched:
        patched.setattr("shutil.disk_usage", lambda _: usage(0 if len(bench.server.requests) > 5 else 2**40))
        result = bench.run("r", *SMALL)
    assert (result.code, "is full" in result.err, bench.show("r")["status"]) == (1, True, "stopped")
    assert bench("resume", "r").code == 0
    assert bench.results("r") == bench.results("unbroken")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_disk_that_fills_in_mid_step_is_named_without_a_traceback(bench, monkeypatch):
    def record(*_):
        monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("usage", "free")(0))
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr("workbench.workspace.RunFolder.log", Path("/dev/full"))
    monkeypatch.setattr("workbench.journal.records.JournalCalls.record", record)
    result = bench.run("r", *SMALL, strategy="no-memory")
    assert (result.code, "is full" in result.err, "Traceback" in result.err) == (1, True, False)
    assert "is full" in bench.entry("r", "reason")


def test_a_detached_run_queues_for_the_gpu_in_a_session_of_its_own(bench):
    (bench.home / "runs").mkdir()
    with FileLock(bench.home / "runs/.queue.lock"):
        assert bench.run("r", "--detach", "--max-questions", 1, strategy="no-memory").code == 0
        until(lambda: bench.entry("r", "reason"))
        shown = bench.show("r")
        assert (shown["status"], "Waiting for another run" in shown["reason"]) == ("running", True)
        assert (bench.server.requests, bench.server.probes) == ([], [])
        assert os.getsid(bench.entry("r", "pid")) != os.getsid(0)
    until(lambda: bench.entry("r", "status") == "complete")


def test_on_windows_a_run_is_left_to_a_terminal(bench, monkeypatch):
    monkeypatch.setattr("workbench.engine.background._IS_POSIX", False)
    refused = bench.run("r", "--detach", "--max-questions", 1, strategy="no-memory")
    assert (refused.code, "WSL" in refused.err) == (2, True)
    with FileLock(RunFolder(bench.journal("r").parent).lock):
        assert "Ctrl+C" in bench("stop", "r").err
    assert bench.shell(refused.err.split("`")[1]).code == 0
    assert bench.entry("r", "status") == "complete"


def test_stopping_a_batch_names_every_run_that_is_left(bench):
    bench.server.respond = lambda body: faults.SILENCE
    started = bench.run("b", "-s", "oracle", "--detach", strategy="no-memory")
    assert "`workbench stop b-no-memory`" in started.err
    assert "`workbench stop b-no-memory` stops both" in bench("stop", "b-oracle").err
    assert "`workbench resume b-no-memory b-oracle`" in bench("stop", "b-no-memory").err
    assert "Did you mean b-no-memory b-oracle?" in bench("resume", "b").err


def test_each_model_is_called_in_one_stretch(bench):
    bench.run("r", *SMALL, "--grader", "ollama:other", "--grader", "ollama:scripted")
    models = [body["model"] for body in bench.server.requests]
    assert models == ["scripted"] * 24 + ["other"] * 4
    assert [role_of(body) for body in bench.server.requests[16:]] == ["reader"] * 4 + ["grader"] * 8
