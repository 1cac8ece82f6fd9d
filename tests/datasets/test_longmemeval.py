import json
import random
import tracemalloc
from datetime import datetime

import pytest

from tests.support.benchmarks import write_json
from tests.support.longmem import EXPLANATION, instance, write_instances
from workbench.config.settings import RunSettings
from workbench.engine.run_data import choose_run_data
from workbench.errors import WorkbenchError
from workbench.exam.leaks.detector import Detector
from workbench.files import stream
from workbench.workspace import Workspace


def said(role, content, **label):
    return {"role": role, "content": content} | label


@pytest.fixture
def one(tmp_path, read):
    def one(**changes):
        made = instance(0, 2, "word " * 500, random.Random(0))
        return read(write_json(tmp_path / "lme.json", [made | changes]))

    return one


def test_sessions_are_numbered_by_date_and_repeated_ids_stay_apart(one):
    dataset = one(
        haystack_dates=["2023/05/22 (Mon) 08:00", "2023/05/21 (Sun) 10:00", "2023/05/20 (Sat) 09:10"],
        haystack_session_ids=["answer_1", "empty", "answer_1"],
        haystack_sessions=[
            [said("user", " "), said("user", "Green \ud83d", has_answer=True)],
            [],
            [said("assistant", "Hello.", has_answer=False)],
        ],
    )
    turns = [
        (turn.id, turn.session, turn.time.day, turn.speaker, turn.text)
        for turn in dataset.conversations[0].turns
    ]
    assert turns == [("1:1", "1", 20, "assistant", "Hello."), ("2:2", "2", 22, "user", "Green \ufffd")]
    assert (dataset.questions[0].evidence, dataset.warnings) == (("2:2",), ())


def test_a_question_keeps_its_id_date_and_a_gold_of_zero(one):
    [question] = one(question_id="gpt4_1a", answer=0, question_date="2023/05/30 (Tue) 18:05").questions
    assert (question.id, question.conversation, question.gold) == ("gpt4_1a/gpt4_1a", "gpt4_1a", "0")
    assert (question.time, question.rubric) == (datetime(2023, 5, 30, 18, 5), "longmemeval")


def test_half_of_a_character_is_replaced_anywhere(one):
    [question] = one(question="Why \ud83d?", answer="\ude00").questions
    assert (question.text, question.gold) == ("Why \ufffd?", "\ufffd")


def test_an_abstention_keeps_its_type_and_has_no_gold_or_evidence(one):
    [question] = one(question_id="x_abs", question_type="multi-session", answer=EXPLANATION).questions
    assert (question.gold, question.explanation, question.evidence) == (None, EXPLANATION, ())
    assert question.category == "multi-session"


def test_evidence_sessions_without_a_marked_turn_give_no_evidence(one):
    dataset = one(haystack_sessions=[[said("user", "Hi.")], [said("user", "Hi.", has_answer=False)]])
    assert dataset.questions[0].evidence == ()
    assert "recall can't be measured" in dataset.warnings[0]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"haystack_dates": ["2023/05/20 (Sat) 09:10"]}, "item 1: It has 1 date for 2 sessions"),
        ({"haystack_sessions": [[], []]}, "has no turns"),
        (
            {"haystack_sessions": [[], [{"role": "user"}]]},
            r"`haystack_sessions\[1\]\[0\].content` is missing",
        ),
        ({"question_date": "soon"}, "`question_date` is"),
    ],
)
def test_faults_are_found_on_loading(one, changes, complaint):
    with pytest.raises(WorkbenchError, match=complaint):
        one(**changes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("form", ["list", "lines"])
def test_items_are_found_again_wherever_a_chunk_ends(tmp_path, monkeypatch, encoding, form):
    items = [{"text": 'é🎉 "]}, \\', "more": [None, True, -1.5e10]}, {}, {"text": "last"}]
    texts = [
        json.dumps(item, ensure_ascii=number == 0 and form == "lines") for number, item in enumerate(items)
    ]
    path = tmp_path / "items.json"
    path.write_text(f" [{' ,'.join(texts)}]\r\n" if form == "list" else "\r\n".join(texts), encoding)
    for size in (1, 2, 3, 7, 50, 1000):
        monkeypatch.setattr(stream, "_CHUNK_BYTES", size)
        assert [(span.read(), value) for span, value in stream.stream_items(path)] == [(x, x) for x in items]


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-1], lambda text: text[:-900], lambda text: text + "]"]
)
def test_a_cut_off_file_is_never_half_loaded(tmp_path, read, damage):
    path = write_instances(tmp_path / "lme.json", 2, 1)
    path.write_text(damage(path.read_text()))
    with pytest.raises(WorkbenchError, match=r"byte [\d,]+: this is not valid JSON"):
        read(path)


def test_a_file_that_changes_under_its_reader_is_noticed(tmp_path, read):
    dataset = read(write_instances(tmp_path / "lme.json", 2, 1))
    write_instances(tmp_path / "lme.json", 2, 2)
    with pytest.raises(WorkbenchError, match="changed while"):
        list(dataset.conversations[0].turns)


def test_a_folder_stands_for_its_one_file(tmp_path, read):
    small = write_instances(tmp_path / "longmemeval_oracle.json", 2, 1)
    assert read(tmp_path).sha256 == read(small).sha256
    write_instances(tmp_path / "longmemeval_s_cleaned.json", 3, 1)
    assert len(read(small).questions) == 2
    with pytest.raises(
        WorkbenchError, match=r"name one: longmemeval_oracle.json, longmemeval_s_cleaned.json"
    ):
        read(tmp_path)


def test_a_run_is_planned_with_a_few_conversations_in_memory(tmp_path, read, monkeypatch):
    monkeypatch.setattr(stream, "_CHUNK_BYTES", 1 << 16)
    path = write_instances(tmp_path / "lme.json", 60, 5)
    settings = RunSettings(dataset=str(path), strategy="bm25")
    tracemalloc.start()
    chosen = choose_run_data(read(path), settings, Workspace(tmp_path)).dataset
    feeds = [settings.feed_for(each) for each in chosen.conversations]
    steps = sum(map(len, feeds))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert steps == 300
    assert peak < path.stat().st_size / 2


@pytest.mark.parametrize(
    "command", [("audit", "leak", "FILE"), ("audit", "leak", "--run", "r"), ("recall", "--run", "r")]
)
def test_commands_that_read_every_conversation_hold_few_at_once(bench, monkeypatch, command):
    monkeypatch.setattr(stream, "_CHUNK_BYTES", 1 << 14)
    monkeypatch.setattr(Detector, "find", lambda *_: [])  # traced, it takes minutes
    path = write_instances(bench.home / "lme.json", 60, 8)
    assert bench.run("r", "--grader", "rules", "--learn-only", dataset=path, strategy="oracle").code == 0
    tracemalloc.start()
    result = bench(*(path if word == "FILE" else word for word in command), "--json")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.code == 0, result.err
    assert peak < path.stat().st_size * 0.7


def test_the_five_real_instances(public_data, read):
    path = public_data / "longmemeval" / "five-instances.json"
    dataset, published = read(path), json.loads(path.read_text())
    for row, talk, question in zip(published, dataset.conversations, dataset.questions, strict=True):
        messages = [message for session in row["haystack_sessions"] for message in session]
        marked = sorted(message["content"].strip() for message in messages if message.get("has_answer"))
        assert sorted(turn.text for turn in talk.turns if turn.id in question.evidence) == marked
        assert len(talk.turns) == len(messages)
        assert [turn.time for turn in talk.turns] == sorted(turn.time for turn in talk.turns)
    assert [question.answerable for question in dataset.questions] == [True] * 4 + [False]
