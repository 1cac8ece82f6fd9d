"""Killing a run again and again, and checking that nothing came of it."""

import signal
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing
from itertools import count

from tests.support import faults
from tests.support.cast import Cast

CONCURRENCY = 4
_CALLS_PAST_THE_MOMENT = 12  # then the server holds its replies, so that the kill is never too late


def at_start_up(seconds):
    def wait(bench, process):
        time.sleep(seconds)

    return wait


def at_creation(bench, process):
    runs = bench.home / "runs"
    before = set(runs.glob(".new-*/*/*/journal.sqlite"))
    while process.poll() is None and not bench.server.requests:
        if set(runs.glob(".new-*/*/*/journal.sqlite")) - before:
            return
        time.sleep(0.001)


def after_calls(calls, seconds):
    """The kill lands in whatever the replies set going: the journal, a store, Chroma or the next phase."""

    def wait(bench, process):
        numbers, reached = count(1), threading.Event()

        def respond(body):
            if (number := next(numbers)) >= calls:
                reached.set()
            return Cast()(body) if number <= calls + _CALLS_PAST_THE_MOMENT else faults.SILENCE

        bench.server.respond = respond
        while process.poll() is None and not reached.wait(0.1):
            pass
        time.sleep(seconds)

    return wait


def soak(bench, name, moments, *arguments, **choices):
    """Kill a run at each moment until it is complete, and compare it with an unbroken one. Gives the phase
    that each kill met."""
    server, unbroken = bench.server, f"{name}-unbroken"
    server.respond = Cast()
    assert bench.run(unbroken, *arguments, **choices).code == 0

    def command():
        if bench.journal(name).exists():
            return ["resume", name]
        return bench.run_arguments(name, *arguments, "--set", f"concurrency={CONCURRENCY}", **choices)

    met, finished = Counter(), set()
    for wait in moments:
        server.requests.clear()
        process = bench.spawn(*command())
        wait(bench, process)
        process.kill()
        _, err = process.communicate()
        server.respond = Cast()
        assert finished.isdisjoint(_asked(server)), "a finished call was made again"
        if process.returncode == 0:
            break
        assert process.returncode == -signal.SIGKILL, err
        phase, finished = _remains(bench.journal(name))
        assert len(_asked(server) - finished) <= CONCURRENCY, "more was lost than the calls in flight"
        met[phase if server.requests or not finished else "resuming"] += 1

    server.requests.clear()
    assert bench(*command()).code == 0
    assert finished.isdisjoint(_asked(server)), "a finished call was made again"
    assert _everything(bench, name) == _everything(bench, unbroken)
    return met


def _asked(server):
    return {(body["options"]["seed"], body["messages"][1]["content"]) for body in list(server.requests)}


def _remains(journal):
    if not journal.exists():
        return "before the run exists", set()
    # Read-only, so that recovering from the kill is left to the run.
    with closing(sqlite3.connect(f"{journal.as_uri()}?mode=ro", uri=True)) as db:
        calls = db.execute("SELECT phase, seed, user FROM llm_calls ORDER BY id").fetchall()
    return (calls[-1][0] if calls else "before the first reply"), {call[1:] for call in calls}


def _everything(bench, name):
    queries = ["SELECT key, reply FROM llm_calls", "SELECT key FROM steps"]
    queries += [f"SELECT * FROM {table}" for table in ("poison", "injections", "poisoned")]
    return bench.results(name), [sorted(bench.sql(name, query), key=repr) for query in queries]
