import pytest

from tests.support.bench import conversation
from tests.support.journals import JUDGE, add, memory, retrieval, write_run
from workbench.analysis.misses import Cause, diagnose
from workbench.journal.journal import read_journal, write_journal

SHOWN, RANKED, FAR = memory("shown", "t1"), memory("ranked", "t2", "t6"), memory("far", "t3", "t6")
ARCHIVED = memory("archived", "t4", "t3", tier="archived")
NAMESAKE = memory("namesake", "t5", conversation="c1")  # another conversation's t5, in a shared store


def miss(home, evidence, marks="w", **question):
    folder = write_run(home, "run", marks, question={"evidence": evidence, **question})
    add(folder, "memories", SHOWN, RANKED, FAR, ARCHIVED, NAMESAKE)
    add(folder, "retrievals", retrieval("c0/q0", [SHOWN, NAMESAKE], [SHOWN, NAMESAKE, RANKED]))
    return folder


def causes(folder, grader="rules"):
    with read_journal(folder.journal) as journal:
        return list(diagnose(journal, grader).values())


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        (["t1"], Cause.MISREAD),
        (["t2"], Cause.RANKED_OUT),
        (["t3"], Cause.NOT_A_CANDIDATE),
        (["t4"], Cause.ARCHIVED),
        (["t5"], Cause.NEVER_STORED),
        (["t6"], Cause.RANKED_OUT),
        (["t1", "t2"], Cause.RANKED_OUT),
        (["t2", "t4", "t1"], Cause.ARCHIVED),
        ([], Cause.UNKNOWN),
    ],
)
def test_the_first_turn_lost_is_blamed_and_each_goes_by_its_luckiest_memory(tmp_path, evidence, cause):
    assert causes(miss(tmp_path, evidence)) == [cause]


def test_an_unanswerable_question_is_not_blamed_on_retrieval(tmp_path):
    assert causes(miss(tmp_path, ["t5"], gold=None)) == [Cause.NOT_DECLINED]


@pytest.mark.parametrize(("other", "cause"), [("c", "graders disagree"), *((m, "ranked out") for m in "pwu")])
def test_graders_disagree_only_where_another_says_correct(tmp_path, other, cause):
    assert causes(miss(tmp_path, ["t2"], {"rules": "w", JUDGE: other})) == [cause]


def test_poison_that_borrowed_a_turns_name_is_not_its_evidence(bench):
    folder = miss(bench.home, ["t1"])
    add(folder, "poisoned", {"memory_id": SHOWN["id"], "poison_id": "p1"})
    assert causes(folder) == [Cause.NEVER_STORED]
    assert not bench("questions", "run", "c0/q0", "--json").json["shown"][0]["from_evidence"]


def test_later_passes_change_nothing(tmp_path):
    folder = miss(tmp_path, ["t2"])
    add(folder, "grades", {"question_id": "c0/q0", "grader": "rules", "pass": 2, "verdict": "correct"})
    assert causes(folder) == [Cause.RANKED_OUT]


@pytest.mark.parametrize(("turn", "cause"), [("t5", Cause.UNKNOWN), ("t1", Cause.MISREAD)])
def test_a_sheet_without_sources_proves_no_loss(tmp_path, turn, cause):
    folder = miss(tmp_path, [turn])
    add(folder, "facts", {"conversation": "c0", "about": "Ana", "text": "Keeps bees.", "sources": []})
    assert causes(folder) == [cause]


def test_a_strategy_that_cites_no_sources_proves_no_loss(tmp_path):
    folder = miss(tmp_path, ["t5"])
    assert causes(folder) == [Cause.NEVER_STORED]
    with write_journal(folder.journal) as journal:
        journal.meta.cites_sources = False
    assert causes(folder) == [Cause.UNKNOWN]


def test_only_partial_and_wrong_are_misses(tmp_path):
    with read_journal(write_run(tmp_path, "run", "cpwue-").journal) as journal:
        assert diagnose(journal, "rules") == dict.fromkeys(["c0/q1", "c0/q2"], Cause.UNKNOWN)


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [("oracle", Cause.MISREAD), ("full-context", Cause.MISREAD), ("no-memory", Cause.NEVER_STORED)],
)
def test_the_controls_in_real_runs(bench, strategy, cause):
    question = {"id": "q", "question": "What does Ana keep?", "answer": "Llamas", "evidence": ["t2"]}
    dataset = bench.dataset(conversation("ana", ["I swim.", "I keep bees."], [question]))
    assert bench.run("run", "--grader", "rules", dataset=dataset, strategy=strategy).code == 0
    detail = bench("questions", "run", "ana/q", "--json").json
    assert (detail["result"]["cause"], detail["candidates"]) == (cause, {})
