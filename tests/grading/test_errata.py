import json
from collections import Counter
from pathlib import Path

import pytest

from workbench.datasets.dataset import Question
from workbench.datasets.load import load_dataset
from workbench.errors import WorkbenchError
from workbench.grading.errata.correction import KeyChange, corrections_for
from workbench.grading.errata.file import read_errata

ASKED = "When did Ana run the race?"
EXAM = [Question(f"a/q{n}", "a", ASKED, "Sunday", "temporal") for n in range(2)]


@pytest.fixture
def read(tmp_path):
    def read(*entries):
        (tmp_path / "errata.json").write_text(json.dumps(entries))
        return read_errata(tmp_path / "errata.json", EXAM)

    return read


def audited(answer, kind="TEMPORAL_ERROR", **changes):
    return {
        "question_id": "locomo_0_qa1",
        "question": ASKED,
        "error_type": kind,
        "correct_answer": answer,
    } | changes


@pytest.mark.parametrize(
    ("entry", "change", "gold"),
    [
        (audited("Saturday (20 May)"), KeyChange.ANSWER, "Saturday (20 May)"),
        (audited("Saturday (D2:1)"), KeyChange.ANSWER, "Saturday"),
        (audited("Sunday (the citation is wrong)", "WRONG_CITATION"), KeyChange.CITATION, None),
        (audited("It was Bo, not Ana.", "ATTRIBUTION_ERROR"), KeyChange.PREMISE, None),
        (audited("Sunday (but the race was a walk)"), KeyChange.EXCLUDED, None),
        (audited("The transcript gives no day."), KeyChange.EXCLUDED, None),
        (audited(None), KeyChange.EXCLUDED, None),
        ({"id": "a/q1", "answer": 0}, KeyChange.ANSWER, "0"),
        (
            {"question_id": "a/q1", "correct_answer": "Not known; ask Bo"},
            KeyChange.ANSWER,
            "Not known; ask Bo",
        ),
        ({"id": "a/q1", "answerable": False}, KeyChange.PREMISE, None),
        ({"id": "a/q1", "exclude": True}, KeyChange.EXCLUDED, None),
    ],
)
def test_an_entry_becomes_one_change_and_commentary_never_becomes_a_gold(read, entry, change, gold):
    (correction,) = read(entry)

    assert (correction.question_id, correction.change, correction.gold) == ("a/q1", change, gold)
    premise = ("Sunday", "adversarial") if change is KeyChange.PREMISE else (None, None)
    assert (correction.trap, correction.category) == premise


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([{"id": "q1", "answer": "x"}], 'no question "q1"'),
        ([{"id": "a/q1"}], "exactly one of"),
        ([{"id": "a/q1", "answer": "x", "exclude": True}], "exactly one of"),
        ([{"id": "a/q1", "answer": "x", "reson": "y"}], "not a known key"),
        ([{"id": "a/q1", "answer": "x"}] * 2, "twice"),
        ([audited("x", question="Another question?")], "corrects no question"),
        ([audited("x"), audited("x", question_id="locomo_0_qa7")], "no such item"),
        ([], "corrects no question"),
    ],
)
def test_errata_that_would_silently_do_nothing_are_refused(read, entries, cause):
    with pytest.raises(WorkbenchError, match=cause):
        read(*entries)


def test_known_faults_leave_another_datasets_ids_alone():
    assert corrections_for([Question("conv-30/q95", "conv-30", ASKED, "Sunday", "temporal")], []) == []


def test_locomos_known_faults_and_its_audit(public_data):
    exam = load_dataset(str(public_data / "locomo" / "locomo10.json"), Path()).questions
    file = public_data / "locomo" / "errata.json"
    errata = read_errata(file, exam)

    known = {each.question_id: each.gold or each.change for each in corrections_for(exam, [])}
    assert known == {"conv-30/q95": "a trophy"} | dict.fromkeys(
        ("conv-42/q12", "conv-43/q53", "conv-44/q43"), KeyChange.EXCLUDED
    )
    assert Counter(each.change for each in errata) == {
        "citation": 57,
        "answer": 50,
        "excluded": 31,
        "premise": 18,
    }
    last = [question for question in exam if question.conversation == "conv-50"]
    assert read_errata(file, last) == [each for each in errata if each.question_id.startswith("conv-50/")]
