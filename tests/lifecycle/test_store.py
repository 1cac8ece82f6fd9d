from itertools import islice

import numpy as np
import pytest

from lifecycle.index import ExactIndex
from lifecycle.memory import Lane, Memory, MemoryStats, Outcome
from lifecycle.store import ReadOnlyStore
from tests.support.stores import Events, note, open_store, unit

SAME = unit(1, 0)


def must_not_rebuild():
    raise AssertionError("a sealed store was rebuilt")


def test_everything_comes_back_from_chroma(tmp_path):
    with open_store(tmp_path, Events()) as store:
        store.add(note("Zoë [bold] hums", tags=("zoë", "music"), sources=("t1",), speaker="Zoë"), SAME)
        store.add(note("bare", Lane.SUMMARY), unit(0, 1))
        store.flush()
        store.rate("s/m1", Outcome.PARTIAL)
        expected = store.since(0)
    with open_store(tmp_path, restore=must_not_rebuild) as store:
        assert store.since(0) == expected


@pytest.mark.parametrize("size", [900, 5600])  # either side of Chroma's flush, and past its largest batch
def test_search_is_brute_force_after_a_rebuild_and_a_reopening(tmp_path, size):
    vectors = np.random.default_rng(1).normal(size=(size, 24)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors[700] = vectors[3]
    records = [(Memory(f"s/m{n}", note(str(n)), MemoryStats()), v) for n, v in enumerate(vectors, 1)]
    exact = (vectors.astype(float) * vectors[3].astype(float)).sum(axis=1)
    expected = [f"s/m{row + 1}" for row in np.argsort(-exact, kind="stable")[:40]]
    found = []
    for restore in (lambda: records, must_not_rebuild):
        with open_store(tmp_path, restore=restore) as store:
            found.append([(m.id, cosine) for m, cosine in islice(store.nearest(vectors[3], Lane.FACT), 40)])
    assert [memory_id for memory_id, _ in found[0]] == expected
    assert found[0] == found[1]


@pytest.mark.parametrize("size", [1, 64, 65, 3000])
def test_the_whole_order_is_that_of_one_stable_sort(size):
    chance, index = np.random.default_rng(size), ExactIndex()
    vectors = chance.integers(-9, 9, size=(size, 2)).astype(np.float32)  # so that many tie
    for row, vector in enumerate(vectors):
        index.add(str(row), vector)
    for priority in ({}, {str(row): int(chance.integers(3)) for row in range(0, size + 9, 2)}):
        expected = sorted(range(size), key=lambda row: (-priority.get(str(row), 0), -vectors[row, 0]))
        assert [int(row) for row, _ in index.nearest(SAME, priority)] == expected


@pytest.mark.parametrize("harm", ["unsealed", "garbled", "file lost", "behind"])
def test_a_folder_that_is_not_as_it_was_sealed_is_rebuilt(tmp_path, harm):
    with open_store(tmp_path, Events()) as store:
        store.add(note("stale"), SAME)
    if harm == "unsealed":
        (tmp_path / "seal").unlink()
    elif harm == "garbled":
        (tmp_path / "chroma.sqlite3").write_bytes(b"not a database")
    elif harm == "file lost":
        next(tmp_path.glob("*/*.bin")).unlink()
    truth = [(Memory("s/m1", note("true"), MemoryStats()), SAME)]
    with open_store(tmp_path, version="2" if harm == "behind" else "1", restore=lambda: truth) as store:
        assert [memory.note.text for memory in store.live()] == ["true"]


def test_an_archived_memory_is_kept_but_never_found(tmp_path):
    with open_store(tmp_path, events := Events()) as store:
        memory = store.add(note("wrong"), SAME)
        store.rate(memory.id, Outcome.FAILED)
        store.rate(memory.id, Outcome.FAILED)
        assert list(store.nearest(SAME, Lane.FACT)) == []
        assert store.add_unless_repeated(note("wrong"), SAME).id != memory.id
    assert [event.change for event in events] == ["added", "rated", "rated", "archived", "added"]


def test_a_store_without_a_sink_refuses_every_change(tmp_path):
    with open_store(tmp_path, Events()) as store:
        memory = store.add(note("kept"), SAME)
    with open_store(tmp_path) as store:
        for change in (lambda: store.add(note("x"), SAME), lambda: store.rate(memory.id, Outcome.WORKED)):
            with pytest.raises(ReadOnlyStore):
                change()
        assert store.since(0) == [memory]


def test_a_repeat_is_dropped_and_its_sources_are_kept(tmp_path):
    with open_store(tmp_path, events := Events()) as store:
        store.add_unless_repeated(note("Ana keeps bees.", sources=("t1",)), SAME)
        store.add_unless_repeated(note("ana also keeps bees", day=9, sources=("t7",)), unit(1, 0.4))
        assert [memory.note.sources for memory in store.live()] == [("t1", "t7")]
        store.add_unless_repeated(note("Ana keeps bees."), unit(1, -0.5))  # just outside distance 0.1
        store.add_unless_repeated(note("Ana keeps bees.", Lane.SUMMARY), SAME)
        store.add_unless_repeated(note("Ana keeps bees.", conversation="another Ana"), SAME)
        assert len(store) == 4
    assert (events[1].change, events[1].detail) == ("repeated", "ana also keeps bees")


def test_a_note_that_says_something_new_is_kept_however_near_its_embedding(tmp_path):
    texts = [
        "Ana paid Bo 3 euros on 7 May 2023 in Porto.",
        "Ana paid Bo 3 euros on 8 May 2023 in Porto.",
        "Ana paid Bo 3 euros on 7 june 2023 in Porto.",
        "Ana paid Bo 7 euros on 3 May 2023 in Porto.",
        "Ana paid Bo four euros on 7 May 2023 in Porto.",
        "Ana paid Bo five euros on 7 May 2023 in Porto.",
        "Ana paid Bo 3 euros on 7 May 2023 in Lisbon.",
        "Bo paid Ana 3 euros on 7 May 2023 in Porto.",
        "Ana never paid Bo 3 euros on 7 May 2023 in Porto.",
        "Ana swims.",
        "Ana doesn't swim.",
        *("Ana's son is allergic to nuts.", "Ana's daughter is allergic to nuts."),
        *("Ana bought a bike.", "Ana sold a bike.", "Ana sold a red bike.", "Ana will sell a bike."),
        *("The cat bit the dog.", "The dog bit the cat.", "Ana is an intern.", "Ana is an internist."),
        *(
            "It costs $5.",
            "It costs €5.",
            "It is -5 outside.",
            "It is 5 outside.",
            "Ana uses C.",
            "Ana uses C++.",
        ),
        *("Ana keeps bees?", "Ana keeps bees.", "安娜买了自行车", "安娜卖了自行车"),
    ]
    notes = [*map(note, texts), note("Ana swam yesterday.", day=2), note("Ana swam yesterday.", day=9)]
    with open_store(tmp_path, Events()) as store:
        for each in notes * 2:
            store.add_unless_repeated(each, SAME)
        assert [memory.note for memory in store.live()] == notes
