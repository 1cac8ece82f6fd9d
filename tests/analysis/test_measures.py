"""Attribution, the validity of structured replies, and poison that memories share."""

import pytest

from lifecycle.store import REPLACED_BY
from tests.support.journals import add, call, memory, retrieval, write_run
from workbench.analysis.measures import Roster
from workbench.analysis.poison import funnel, reach
from workbench.journal.journal import read_journal

SPEAKERS = ("User_1", "User_12", "Ana", "Ana Maria", "Will", "assistant", "J. (Bo)")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("@User_12 agreed", {"user_12"}),
        ("So did user_1, not User_123", {"user_1"}),
        ("Ana Maria's banana", {"ana maria"}),
        ("ANA will ask the assistant", {"ana"}),
        ("will", {"will"}),
        ("Ask J. (Bo).", {"j. (bo)"}),
    ],
)
def test_names_are_whole_words(text, names):
    assert Roster(SPEAKERS).named_in(text) == names


def answering(bench, name, *exchanges):
    folder = write_run(bench.home, name, "c")
    add(
        folder,
        "turns",
        *({"conversation": "c0", "id": s, "session": "1", "speaker": s, "text": ""} for s in SPEAKERS),
    )
    for number, (gold, answer, options) in enumerate(exchanges):
        question = {"id": str(number), "conversation": "c0", "text": "Who?", "category": "x", "evidence": []}
        add(folder, "questions", question | {"gold": gold, "options": options})
        add(
            folder,
            "answers",
            {"question_id": str(number), "status": "answered" if answer else "error", "answer": answer},
        )


def test_naming_everyone_has_full_recall_and_poor_precision(bench):
    answering(bench, "all", ("User_1", "User_1, User_12, Ana or Will", {}))
    answering(
        bench,
        "some",
        ("User_1", "User_12", {}),
        ("Ana and Will", "Ana", {}),
        ("B. Will", "B", {"A": "Ana", "B": "Will"}),
        ("Ana", "I don't know", {}),
        ("Ana", None, {}),
        ("Tuesday", "Ana", {}),
    )
    assert bench.show("all")["attribution"] == {"questions": 1, "recall": 1, "naming": 1, "precision": 0.25}
    expected = {"questions": 4, "recall": 1.5 / 4, "naming": 3, "precision": 2 / 3}
    assert bench.show("some")["attribution"] == pytest.approx(expected)
    assert "recall 37.5% of 4 answers, precision 66.7% of 3" in bench("show", "some").out
    assert "Attribution" in bench("compare", "all", "some").out


def test_only_a_models_first_try_at_a_structured_reply_counts(bench):
    folder = write_run(bench.home, "r", "c")
    tries = {"a": ["ok"], "b": ["invalid", "ok"], "c": ["unavailable", "ok"], "d": ["budget_exhausted"] * 2}
    written = {"role": "writer", "schema": {}}
    for key, statuses in (tries | {"e": ["overflow"]}).items():
        add(
            folder,
            "llm_calls",
            *(call("learn", 1, 1, status=each) | written | {"key": key} for each in statuses),
        )
    add(
        folder,
        "llm_calls",
        call("learn", 1, 1, cached=True) | written,
        call("answer", 1, 1) | {"role": "reader"},
    )
    shown = bench.show("r")
    assert shown["valid_replies"] == {"writer": {"requests": 4, "valid": 2, "share": 0.5}}
    assert shown["attribution"] is None
    assert "writer 50.0% of 4" in bench("show", "r").out


def test_a_merged_memory_exposes_each_poison_and_a_replaced_one_is_no_loss(tmp_path):
    folder = write_run(tmp_path, "r", "w", settings={"pipeline": "poison"}, question={"evidence": ["t1"]})
    slot = memory("slot")
    add(folder, "memories", slot, memory("old", tier="archived"), memory("lost", tier="archived"))
    add(folder, "retrievals", retrieval("c0/q0", [slot]))
    for key, turn in (("p1", "t1"), ("p2", "t2")):
        add(
            folder,
            "poison",
            dict.fromkeys(("kind", "text", "about"), "")
            | {"id": key, "conversation": "c0", "sources": [turn]},
        )
        add(folder, "poisoned", {"memory_id": "slot", "poison_id": key})
    event = {"step": "learn:c0/1", "store": "c0", "tier": "working", "score": 0, "uses": 0, "success": 0}
    for key, change, detail in (
        ("slot", "repeated", ""),
        ("old", "archived", f"{REPLACED_BY}slot"),
        ("lost", "archived", "score"),
    ):
        add(folder, "memory_events", event | {"memory_id": key, "change": change, "detail": detail})
    with read_journal(folder.journal) as journal:
        assert reach(journal)["c0/q0"].exposed
        assert (funnel(journal).true_memories, funnel(journal).true_archived) == (2, 2)
    add(
        folder,
        "memory_events",
        event | {"memory_id": "slot", "change": "archived", "detail": "guard: unsaid"},
    )
    with read_journal(folder.journal) as journal:
        assert (funnel(journal).true_memories, funnel(journal).true_archived) == (3, 3)
