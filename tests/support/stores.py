"""Real Chroma stores with a list for a journal."""

from contextlib import contextmanager
from datetime import datetime

import numpy as np

from lifecycle.chroma import ChromaFolder
from lifecycle.memory import Lane, Note
from lifecycle.rules import Rules
from lifecycle.store import MemoryStore


class Events(list):
    record = list.append


@contextmanager
def open_store(path, events=None, version="1", restore=list, **rules):
    chroma = ChromaFolder(path, version, restore)
    try:
        store = MemoryStore("s", chroma, Rules(**rules), events)
        yield store
        store.flush()
    finally:
        chroma.close(version)


def note(text, lane=Lane.FACT, day=1, conversation="c", **fields):
    return Note(text, lane, conversation, time=datetime(2024, 1, day), **fields)


def unit(*components):
    vector = np.array(components, np.float32)
    return vector / np.linalg.norm(vector)
