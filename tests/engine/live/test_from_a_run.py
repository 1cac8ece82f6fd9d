"""From the run that won to a live memory, and back to an exam."""

import io
import json
from unittest import mock

import pytest

from tests.support.bench import MODEL, conversation
from tests.support.cast import Cast, role_of, user_of
from tests.support.faults import SERVER_ERROR
from tests.support.live import contents, files_with, opened
from workbench import LiveMemory

LEEKS, BEES = "I sowed leeks.", "I keep bees."
EXAM = "conversation,question,answer,evidence\nana,What was sown?,leeks,t1\nana,What is kept?,bees,t2\n"


def won(bench, *flags, names=("allotment",), speakers=("Ana",), strategy="bm25"):
    turns = [{"speaker": speaker, "text": LEEKS} for speaker in speakers]
    dataset = bench.dataset(*(conversation(name, [LEEKS]) | {"turns": turns} for name in names))
    return bench.run("won", *flags, dataset=dataset, strategy=strategy)


def chat(bench, *flags):
    with mock.patch("sys.stdin", io.StringIO(BEES)):
        return bench("chat", "mine", *flags)


@pytest.mark.parametrize(("flags", "users"), [((), ["allotment"]), (("--empty",), [])])
def test_it_has_the_runs_settings_and_prompts_with_or_without_its_memories(bench, flags, users):
    (prompt := bench.home / "reader.txt").write_text(bench("prompts", "reader").out + "Be brief.")
    won(bench, "--set", "retrieval.budget=1", "--set", f"prompts.reader={prompt}")
    prompt.unlink()

    made = bench("live", "won", "mine", *flags, "--json").json

    assert made == {
        "name": "mine",
        "strategy": "bm25",
        "users": users,
        "memories": len(users),
        "warnings": [],
    }
    assert bool(files_with(bench.journal("mine").parent, "sowed leeks")) == bool(users)
    with LiveMemory("mine") as memory:
        memory.add([BEES, "The bees swarmed."], user_id="bo")
        assert len(memory.search("bees", user_id="bo")) == 1
        memory.answer("What swarmed?", user_id="bo")
    assert "Be brief." in user_of(bench.server.requests[-1])


def test_a_run_that_learnt_by_another_feed_is_said_not_to_measure_it(bench):
    won(bench, "--learn-only", "--feed", "facts")

    assert "won learnt by the facts feed" in bench("live", "won", "mine").err


def test_half_of_a_runs_memories_are_not_taken_for_all(bench):
    bench.server.respond = Cast(sidecar=lambda body: SERVER_ERROR)
    assert won(bench, "--learn-only", strategy="ce-only").code == 1

    refused = bench("live", "won", "mine")

    assert refused.code == 2 and "has not finished learning" in refused.err
    assert bench("live", "won", "mine", "--empty").code == 0


@pytest.mark.parametrize(
    ("speakers", "flags", "speaker"),
    [(("user", "assistant"), (), "user"), (("Ana", "Bo"), ("--speaker", "Bo"), "Bo")],
)
def test_a_chat_goes_on_with_the_only_conversation_as_one_of_its_speakers(bench, speakers, flags, speaker):
    won(bench, "--learn-only", speakers=speakers)
    bench("live", "won", "mine")

    turn = chat(bench, "--json", *flags).json

    assert f"{speaker}: {LEEKS}" in contents(turn["recalled"])
    assert (turn["changes"][-1]["id"], turn["changes"][-1]["content"]) == (
        "allotment/m3",
        f"{speaker}: {BEES}",
    )


def test_nothing_is_stored_in_the_name_of_a_group(bench):
    won(bench, "--learn-only", speakers=("Bo", "Ana"))
    bench("live", "won", "mine")

    result = chat(bench)

    assert result.code == 2 and "by Ana and Bo" in result.err and "--speaker" in result.err
    assert not files_with(bench.home, "bees")


def test_among_several_conversations_a_chat_takes_none_and_names_them(bench):
    won(bench, "--learn-only", names=("eng", "random"))
    bench("live", "won", "mine")

    assert "user has 0 memories. --user chooses another: eng or random." in chat(bench).err


def test_a_deleted_conversation_leaves_no_name_behind(bench):
    won(bench, "--learn-only", "--conversations", "allotment")

    with LiveMemory.from_run("won", "mine") as memory:
        memory.delete_all(user_id=memory.default_user())
        assert (memory.users(), memory.default_user()) == ([], "user")

    assert not files_with(bench.journal("mine").parent, "allotment")


@pytest.mark.parametrize("from_a_run", [False, True])
def test_a_file_of_questions_examines_it_whatever_its_run_was_asked(bench, from_a_run):
    (exam := bench.home / "exam.csv").write_text(EXAM)
    if from_a_run:
        won(bench, "--conversations", "allotment", "--max-questions", 1)
    with LiveMemory.from_run("won", "mine") if from_a_run else opened("bm25", "mine") as memory:
        memory.add([LEEKS, BEES], user_id="ana")
    bench.server.requests.clear()

    (found,) = bench("recall", "--run", "mine", "--exam", exam, "--json").json
    again = bench("reexam", "mine", "--exam", exam, "--grader", "rules", "--json").json

    assert (found["questions"], found["recall"], again["answered"]) == (2, 1, 2)
    assert [role_of(body) for body in bench.server.requests] == ["reader"] * 2
    assert "--exam FILE" in bench("recall", "--run", "mine").err
    asked = bench("questions", "mine-reexam", "--json").json["questions"][0]["id"]
    (errata := bench.home / "errata.json").write_text(json.dumps([{"id": asked, "answer": "onions"}]))
    assert (regraded := bench("regrade", "mine-reexam", "--errata", errata)).code == 0, regraded.err


@pytest.mark.parametrize("from_a_run", [False, True])
def test_a_default_grader_that_fails_its_check_does_not_lead_its_exam(bench, from_a_run):
    (exam := bench.home / "exam.csv").write_text(EXAM)
    bench.server.respond = Cast(grader=lambda body: {"reasoning": "Fine.", "verdict": "correct"})
    if from_a_run:
        won(bench, "--learn-only", "--model", MODEL)
    with LiveMemory.from_run("won", "mine") if from_a_run else opened("bm25", "mine") as memory:
        memory.add([LEEKS, BEES], user_id="ana")

    again = bench("reexam", "mine", "--exam", exam, "--json").json

    assert list(again["graders"]) == ["rules", MODEL] and again["grader_check"]["passed"] is False
