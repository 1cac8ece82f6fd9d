"""Models served by Ollama, through its native API."""

import os
from importlib import import_module


def _import_library() -> None:
    """Importing `ollama` builds a client, which fails on a SOCKS proxy that loopback would never use."""
    before = os.environ.get("no_proxy")
    os.environ.update(no_proxy="*")
    try:
        import_module("ollama")
    finally:
        if before is None:
            os.environ.pop("no_proxy")
        else:
            os.environ.update(no_proxy=before)


_import_library()
