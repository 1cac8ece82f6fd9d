"""Models served by Ollama, through its native API."""

import os
from importlib import import_module


def _import_library() -> None:
    """Importing `ollama` builds a client, which fails on a list of hosts, or on a SOCKS proxy."""
    harmless = {"no_proxy": "*", "OLLAMA_HOST": "127.0.0.1"}
    before = {name: os.environ[name] for name in harmless if name in os.environ}
    os.environ.update(harmless)
    try:
        import_module("ollama")
    finally:
        os.environ.update(before)
        for name in harmless.keys() - before.keys():
            del os.environ[name]


_import_library()
