"""The real Ollama server that `.ci/ollama` starts."""

import os

import pytest


@pytest.fixture
def real_ollama(monkeypatch):
    """Points OLLAMA_HOST at the server, and gives its model as `ollama:NAME`."""
    url, model = os.environ.get("WORKBENCH_TEST_OLLAMA"), os.environ.get("WORKBENCH_TEST_OLLAMA_MODEL")
    if not (url and model):
        pytest.skip("needs a real Ollama server: run the tests through .ci/ollama")
    monkeypatch.setenv("OLLAMA_HOST", url)
    return f"ollama:{model}"
