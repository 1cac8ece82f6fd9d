import asyncio
import gc
import inspect
import os
from pathlib import Path

import pytest

from workbench.tui.shell import Shell, failure


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    test = pyfuncitem.obj
    if inspect.iscoroutinefunction(test):
        gc.freeze()  # as `workbench tui` does; it halves the time
        asyncio.run(test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}))
        return True
    return None


@pytest.fixture
def commands(bench, monkeypatch):
    """The commands that the dashboard ran. They are the real ones, but run in this process, to save time."""
    ran = []

    async def run(self, job):
        words = job.words
        ran.append(list(words))
        result = bench(*(word for word in words if word != "--detach"))
        if result.code and not result.out:
            raise failure(words[0], result.code, result.err)
        return result.out

    monkeypatch.setattr(Shell, "run", run)
    return ran


@pytest.fixture
def snapshot():
    """Compares a screen with its file in snapshots/. UPDATE_SNAPSHOTS=1 rewrites the files."""

    def compare(name, screen):
        path = Path(__file__).with_name("snapshots") / f"{name}.txt"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.write_text(f"{screen}\n", encoding="utf-8")
        assert f"{screen}\n" == path.read_text(encoding="utf-8")

    return compare
