import functools
import gc
import os
from pathlib import Path

import pytest
import typer.main
from hypothesis import HealthCheck, settings

from tests.support.bench import Bench
from tests.support.cast import Cast
from tests.support.servers import ScriptedOllama

# Property tests are seeded, and don't depend on the machine's speed.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _less_overhead():
    """A thousand commands in one process needn't each build the parser, nor scan every imported object."""
    gc.freeze()
    gc.set_threshold(50_000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", functools.cache(typer.main.get_command))
        yield


@pytest.fixture(scope="session")
def public_data():
    """The folder of public benchmark files, which are not ours to ship."""
    folder = os.environ.get("WORKBENCH_TEST_DATA")
    if not folder:
        pytest.skip("WORKBENCH_TEST_DATA does not name a folder of public benchmark files")
    return Path(folder).resolve()


@pytest.fixture
def bench(tmp_path, monkeypatch):
    with ScriptedOllama(Cast(), models=("scripted", "other")) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path))
        yield Bench(tmp_path, server)
