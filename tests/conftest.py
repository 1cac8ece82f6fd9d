import os
from pathlib import Path

import pytest

from tests.support.bench import Bench
from tests.support.cast import Cast
from tests.support.servers import ScriptedOllama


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
