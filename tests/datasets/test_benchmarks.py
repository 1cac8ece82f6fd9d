"""What holds of all four benchmarks."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.benchmarks import write_ever, write_social
from tests.support.groupmem import LABEL, REFUSAL, write_domain
from tests.support.longmem import EXPLANATION, write_instances
from workbench.datasets.convert import convert
from workbench.errors import WorkbenchError

WRITERS = {
    "groupmembench": lambda folder: write_domain(folder, messages=12),
    "longmemeval": lambda folder: write_instances(folder / "lme.json", sessions=1),
    "socialmembench": lambda folder: write_social(folder, "source"),
    "evermembench": write_ever,
}
HIDDEN = (LABEL, "is_noise", "decision", "has_answer", "answer_", "sharegpt", "_abs", REFUSAL, EXPLANATION)


@pytest.fixture(params=WRITERS)
def path(request, tmp_path):
    (tmp_path / "download").mkdir()
    return WRITERS[request.param](tmp_path / "download")


@pytest.mark.parametrize("name", ["native.json", "tables"])
def test_converting_loses_nothing(path, tmp_path, read, name):
    before = read(path)
    assert convert(before, tmp_path / name) == []
    after = read(tmp_path / name)
    assert [list(each.turns) for each in after.conversations] == [
        list(each.turns) for each in before.conversations
    ]
    assert (after.questions, after.credit, after.warnings) == (before.questions, before.credit, ())
    assert (after.format.split("-")[0], "Licence" in after.credit) == ("native", True)


def test_no_label_reaches_a_prompt_or_a_memory(path, bench):
    only = ("--conversations", "q0000,q0005_abs") if path.is_file() else ()
    for feed in ("transcript", "dialogue"):
        result = bench.run(feed, "--feed", feed, "--grader", "rules", *only, dataset=path, strategy="bm25")
        assert result.code == 0, result.err
        with closing(sqlite3.connect(bench.journal(feed))) as db:
            columns = "text, sources, tags, speaker, session, attributes"
            memories = db.execute(f"SELECT {columns} FROM memories").fetchall()
            turns = db.execute("SELECT id, session, speaker, text, attributes FROM turns").fetchall()
        prompts = [request["messages"] for request in bench.server.requests]
        assert memories and prompts
        seen = json.dumps([memories, turns, prompts])
        assert [label for label in HIDDEN if label in seen] == []


def test_a_folder_of_several_benchmarks_lists_them(tmp_path, read):
    write_social(tmp_path / "a")
    write_ever(tmp_path / "b")
    with pytest.raises(WorkbenchError, match="several benchmarks: socialmembench, evermembench"):
        read(tmp_path)


def test_a_folder_with_a_benchmarks_name_serves_until_it_is_fetched(tmp_path, read, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(WorkbenchError, match="workbench data fetch evermembench"):
        read("evermembench")
    write_ever(tmp_path / "evermembench")
    assert read("evermembench").format == "evermembench"


def test_native_options_and_attributes(load):
    turns = [
        {"speaker": "Ana", "text": "Hi.", "role": "Chair"},
        {"speaker": "Bo", "text": "Hi.", "reply_to": "t1"},
    ]
    asked = [
        {"question": "Who?", "answer": answer, "options": ["Ana", "Bo"]} for answer in ("B", "bo", "B. Bo")
    ]
    dataset = load({"turns": turns, "questions": asked})
    assert [turn.attributes for turn in dataset.conversations[0].turns] == [
        {"role": "Chair"},
        {"reply_to": "t1"},
    ]
    assert {question.gold for question in dataset.questions} == {"B. Bo"}
    dataset = load({"turns": turns, "questions": [asked[0] | {"answer": "Cy"}]})
    assert (dataset.questions[0].gold, dataset.questions[0].options) == ("Cy", {})
    assert "no right option" in dataset.warnings[0]


def test_the_group_chat_example(read):
    dataset = read(Path(__file__).parents[2] / "data/examples/group-chat.json")
    assert ([question.gold for question in dataset.questions], dataset.warnings) == (["B. Tomas", None], ())


def test_a_users_own_keys_that_resemble_the_rare_ones_are_still_ignored(load):
    turn = {"speaker": "Ana", "text": "Hi.", "topics": "x", "phase": [1], "msg_node": "m1"}
    dataset = load(
        {
            "turns": [turn],
            "questions": [
                {"question": "Who?", "answer": "Ana", "rubric": "Be kind.", "options": {"seed": 1}}
            ],
        }
    )
    assert (dataset.conversations[0].turns[0].attributes, dataset.questions[0].rubric) == ({}, None)
    assert all(key in dataset.warnings[0] for key in ("topics", "phase", "rubric", "options"))
