"""Estimating and starting say what they are doing, and can be called off. The commands are real processes."""

import os
import re
import threading

import pytest

from tests.support.bench import MODEL, QUICK
from tests.support.cast import Cast
from tests.support.dashboard import dashboard
from tests.support.hub import stalling_hub
from tests.support.journals import write_run
from tests.support.manual import TUTORIAL
from workbench.engine import create
from workbench.tui import shell

SETTINGS = " ".join(QUICK[1::2])


@pytest.fixture(autouse=True)
def _earlier(bench):
    write_run(bench.home, "earlier", "c")


def runs(bench):
    return [path.name for path in (bench.home / "runs").iterdir()]


async def cancel(user):
    (job,) = user.app.shell.jobs
    await user.press("escape")
    await user.see("Cancelled. No run was created.", "New run")
    assert job.process.poll() is not None


async def test_a_download_shows_its_progress_and_ends_though_it_has_stalled(bench, monkeypatch):
    monkeypatch.setattr(shell, "_GRACE_SECONDS", 0.1)
    with stalling_hub(monkeypatch, bench.home / "hub"):
        async with dashboard(bench.home) as user:
            await user.press("n")
            await user.fill(model="hf:o/m", more=SETTINGS)
            await user.press("ctrl+s")
            await user.see("Downloading o/m: 50% of 21 MB…")
            assert re.search(r"Starting .*\d s +esc cancels", user.screen)
            await cancel(user)
            await user.press("escape")
            await user.see("$ workbench list")
    assert runs(bench) == ["earlier"]


async def test_an_estimate_shows_its_step_and_ends_with_the_dashboard(bench):
    go_on = threading.Event()
    bench.server.respond = Cast(reader=lambda _: go_on.wait() and "No.")
    try:
        async with dashboard(bench.home) as user:
            await user.press("n", "space")
            await user.fill(own="no-memory", model=MODEL, more=SETTINGS)
            await user.press("ctrl+t")
            await user.see("Estimating", f"Timing {MODEL} on the answer phase…")
            (job,) = user.app.shell.jobs
        await user.until(lambda: job.process.returncode is not None)
    finally:
        go_on.set()


async def test_a_cancel_after_the_runs_were_made_removes_them_and_ends_their_process(bench, monkeypatch):
    monkeypatch.setattr(shell, "_GRACE_SECONDS", 120)
    note, file = bench.home / "pid", bench.home / "slow.py"
    file.write_text(f"""{TUTORIAL}
import os, pathlib, sys, time
if "resume" in sys.argv:
    pathlib.Path({str(note)!r}).write_text(str(os.getpid()))
    time.sleep(120)
""")
    async with dashboard(bench.home) as user:
        await user.press("n", "space")
        await user.fill(own=f"{file}:Recent,oracle", model=MODEL, more=SETTINGS, name="x")
        await user.press("ctrl+s")
        await user.until(lambda: note.exists() and note.read_text())
        assert {"x-Recent", "x-oracle"} < {*runs(bench)}
        await cancel(user)
    assert runs(bench) == ["earlier"]
    with pytest.raises(ProcessLookupError):
        os.kill(int(note.read_text()), 0)


def test_an_interruption_between_two_runs_of_a_batch_leaves_neither(bench, monkeypatch):
    def count_steps(*_):
        if bench.journal("x-oracle").exists():
            raise KeyboardInterrupt
        return {}

    monkeypatch.setattr(create, "count_steps", count_steps)
    result = bench.run("x", "-s", "no-memory", strategy="oracle")
    assert (result.code, result.err.splitlines()[-1]) == (130, "Creating x-no-memory…")
    assert runs(bench) == ["earlier"]
