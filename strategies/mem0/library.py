"""Importing mem0 so that it reports to no one, downloads nothing and leaves nothing in the home folder."""

import logging
import os
import tempfile
from importlib import import_module
from typing import Any
from unittest.mock import patch


def _import_quietly() -> Any:
    # It reads both variables on import, and writes a user id to the folder at once.
    with (
        tempfile.TemporaryDirectory(prefix="workbench-mem0-") as folder,
        patch.dict(os.environ, MEM0_TELEMETRY="False", MEM0_DIR=folder),
    ):
        library = import_module("mem0")
    vars(import_module("mem0.memory.telemetry"))["MEM0_TELEMETRY"] = False  # if it was imported before
    # Where spaCy is installed it would fetch a model, and recall would differ from machine to machine.
    vars(import_module("mem0.utils.spacy_models")).update(_load_failed_full=True, _load_failed_lemma=True)
    logging.getLogger("mem0").addHandler(logging.NullHandler())  # failures are raised, not printed
    return library


mem0 = _import_quietly()
