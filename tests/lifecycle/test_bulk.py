"""A Chroma folder that is filled with megabytes at once."""

from dataclasses import replace

import numpy as np

from lifecycle.chroma import ChromaFolder
from lifecycle.memory import Lane, Memory, MemoryStats, Note, Tier


def record(number, text):
    note = Note(text, Lane.VERBATIM, "c", (f"t{number}",), speaker="Ana", attributes={"channel": "Audit"})
    return Memory(f"c/m{number}", note, MemoryStats()), np.eye(64, dtype=np.float32)[number]


def test_what_came_in_bulk_reads_back_whole_beside_later_changes(tmp_path):
    records = [record(number, f"“{number}” 🎉\n" + "word " * 10_000) for number in range(50)]
    folder = ChromaFolder(tmp_path, "1", lambda: records)
    folder.rest()
    records.append(record(50, "A short one."))
    folder.add(records[-1:])
    records[3] = replace(records[3][0], standing=MemoryStats(Tier.ARCHIVED, 10, 2)), records[3][1]
    folder.update([records[3][0]])
    folder.close("2")

    folder = ChromaFolder(tmp_path, "2", list)
    read = {memory.id: (memory, vector.tolist()) for memory, vector in folder.read()}
    folder.close(None)
    assert read == {memory.id: (memory, vector.tolist()) for memory, vector in records}
