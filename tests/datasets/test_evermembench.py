from dataclasses import replace

import pytest

from tests.support.benchmarks import ever_days, ever_questions, write_ever, write_json
from workbench.errors import WorkbenchError

FIRST_DAY = "2025-02-03 Group 1"


@pytest.fixture
def asked(tmp_path, read):
    def asked(**changes):
        write_json(tmp_path / "dialogues.jsonl", [{"topic_id": 1} | day for day in ever_days()])
        write_json(tmp_path / "qars.jsonl", [ever_questions("01")[0] | changes])
        return read(tmp_path)

    return asked


def test_a_session_is_one_groups_day(tmp_path, read):
    dataset = read(write_ever(tmp_path))
    assert ([each.id for each in dataset.conversations], dataset.warnings) == (["01", "02"], ())
    turns = dataset.conversations[0].turns
    assert [turn.id for turn in turns[5:]] == [
        f"{FIRST_DAY}:6",
        "2025-02-04 Group 1:1",
        "2025-02-04 Group 2:1",
    ]
    assert (turns[0].session, turns[0].attributes) == (FIRST_DAY, {"channel": "Group 1"})
    plain, choice = dataset.questions[:2]
    assert (plain.id, plain.category, plain.rubric) == ("01/F_SH_Top01_001", "F_SH", "evermembench")
    assert (choice.category, choice.gold, choice.options["D"]) == ("P_Style", "B. Friday", "Today")


@pytest.mark.parametrize("layout", ["parquet", "topics", "older"])
def test_every_layout_reads_alike(tmp_path, read, layout):
    expected, dataset = read(write_ever(tmp_path / "a")), read(write_ever(tmp_path / "b", layout))
    exam = tuple(replace(each, evidence=()) if layout == "older" else each for each in expected.questions)
    assert (dataset.conversations, dataset.questions) == (expected.conversations, exam)


@pytest.mark.parametrize("name", ["005", "005/dialogue_en.json", "005/qa_005.json"])
def test_a_topics_folder_or_file_stands_for_that_topic_in_english(tmp_path, read, name):
    folder = write_ever(tmp_path, "older", ("004", "005")) / "dataset"
    (folder / "005/dialogue.json").rename(folder / "005/dialogue_en.json")
    write_json(
        folder / "005/dialogue.json",
        {"dialogues": {"2025-02-03": {"G": [{"speaker": "李", "dialogue": "好"}]}}},
    )
    dataset = read(folder / name)
    assert ([(each.id, len(each.turns)) for each in dataset.conversations], len(dataset.questions)) == (
        [("005", 8)],
        2,
    )


def test_an_export_beside_its_source_counts_once(tmp_path, read):
    expected = read(write_ever(tmp_path))
    write_ever(tmp_path, "topics")
    for path in (tmp_path, tmp_path / "qars.jsonl"):
        assert (read(path).conversations, read(path).questions) == (
            expected.conversations,
            expected.questions,
        )


@pytest.mark.parametrize(
    ("cited", "meant", "warnings"),
    [
        ("1, 4-6", [1, 4, 5, 6], 0),
        (2, [2], 0),
        ([1, "3"], [1, 3], 0),
        ("5\u20137", [5, 6], 1),
        ("3-1, x", [], 1),
    ],
)
def test_evidence_is_spelt_out(asked, cited, meant, warnings):
    dataset = asked(R=[{"date": "2025-02-03", "group": "Group 1", "message_index": cited}])
    assert dataset.questions[0].evidence == tuple(f"{FIRST_DAY}:{index}" for index in meant)
    assert len(dataset.warnings) == warnings


@pytest.mark.parametrize(
    ("options", "answer", "gold"),
    [
        ({"A": None, "B": None}, "B", "B"),
        (["A. Ana", "B. Bo"], "b", "B. Bo"),
        ({"A": "B", "B": "A"}, "A", "A. B"),
        ({"A": "A. Smith", "B": "Bo"}, "A", "A. A. Smith"),
        ({"A": 1, "B": 2}, 2, "B. 2"),
    ],
)
def test_options_however_they_are_written(asked, options, answer, gold):
    assert asked(options=options, A=answer).questions[0].gold == gold


def test_a_fault_names_its_file_and_place(asked):
    with pytest.raises(WorkbenchError, match=r"qars.jsonl, item 1: `Q` is missing"):
        asked(Q=" ")
