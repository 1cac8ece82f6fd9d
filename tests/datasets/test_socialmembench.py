import json
import shutil

import pytest

from tests.support.benchmarks import social_questions, social_turns, write_json, write_social
from workbench.errors import WorkbenchError


def contents(dataset):
    return dataset.format, dataset.conversations, dataset.questions, dataset.warnings


@pytest.fixture
def network(tmp_path, read):
    def network(*changes):
        write_json(tmp_path / "conversations.jsonl", social_turns("grp_0a") + social_turns("grp_0b"))
        write_json(tmp_path / "qa.jsonl", [social_questions("grp_0a")[0] | each for each in changes])
        return read(tmp_path)

    return network


def test_turns_threads_and_choices(tmp_path, read):
    dataset = read(write_social(tmp_path))
    turns = dataset.conversations[0].turns
    assert [turn.session for turn in turns] == ["2"] * 3 + ["10"] * 3
    assert (turns[0].text, turns[0].attributes) == ("Bo can't eat nuts & seeds", {})
    assert turns[1].attributes == {"reply_to": turns[0].id}
    choice, plain, *others = dataset.questions
    assert (choice.text, choice.options, choice.gold) == (
        "Who avoids nuts?",
        {"A": "Ana", "B": "Bo"},
        "B. Bo",
    )
    assert (choice.trap, choice.evidence, choice.rubric) == ("Ana", (turns[0].id,), "socialmembench")
    assert (plain.gold, plain.options, plain.trap, plain.category) == ("Bo, says Ana.", {}, None, "Q1")
    assert [each.id for each in others] == ["grp_0b/Q4_x", "grp_0b/Q1_x"]


@pytest.mark.parametrize("layout", ["parquet", "source"])
def test_every_layout_reads_alike(tmp_path, read, layout):
    expected = contents(read(write_social(tmp_path / "a")))
    folder = write_social(tmp_path / "b" / "download", layout).rename(tmp_path / "b" / "it's [x]=1")
    for path in (folder, folder.parent, *folder.glob("*.parquet"), *folder.glob("data/*")):
        assert contents(read(path)) == expected, path


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2025-04-05T12:60:00", "2025-04-05T13:00:00"),
        ("2025-04-05 12:59:61Z", "2025-04-05T13:00:01"),
        ("2025-04-30T23:64", "2025-05-01T00:04:00"),
        ("2025-04-05T24:10:00+02:00", "2025-04-06T00:10:00"),
    ],
)
def test_a_clock_that_runs_over_is_carried_with_a_warning(tmp_path, read, written, meant):
    turns = social_turns("grp_0a")
    turns[0]["timestamp"] = written
    write_json(tmp_path / "conversations.jsonl", turns)
    dataset = read(tmp_path)
    times = {turn.id: turn.time.isoformat() for turn in dataset.conversations[0].turns}
    assert times[turns[0]["turn_id"]] == meant
    assert f"13:00: 1 message of grp_0a, the first being {turns[0]['turn_id']}" in dataset.warnings[0]


@pytest.mark.parametrize("written", ["2025-04-31T12:60:00", "9999-12-31T23:60:00", "2025-04-05T12:600"])
def test_no_other_impossible_time_is_mended(tmp_path, read, written):
    write_json(tmp_path / "conversations.jsonl", [social_turns("grp_0a")[0] | {"timestamp": written}])
    with pytest.raises(WorkbenchError, match=f"timestamp.*{written}"):
        read(tmp_path)


def test_copies_and_results_beside_the_tables_are_passed_over(tmp_path, read):
    expected = contents(read(write_social(tmp_path)))
    write_social(tmp_path, "parquet")
    write_json(tmp_path / "results" / "answers.jsonl", social_questions("grp_0a"))
    for path in (tmp_path, tmp_path / "qa.jsonl"):
        assert contents(read(path)) == expected


def test_tables_in_shards(tmp_path, read):
    expected = contents(read(write_social(tmp_path / "a")))
    for number, name in enumerate(["grp_0a", "grp_0b"]):
        for table in write_social(tmp_path / name, "parquet", [name]).iterdir():
            (tmp_path / "b" / table.stem / "train").mkdir(parents=True, exist_ok=True)
            shutil.move(table, tmp_path / "b" / table.stem / "train" / f"000{number}.parquet")
    for path in (tmp_path / "b", tmp_path / "b/qa/train/0000.parquet"):
        assert contents(read(path)) == expected


def test_one_networks_file_stands_for_that_network(tmp_path, read):
    dataset = read(write_social(tmp_path / "repo", "source") / "data/qa/grp_0b.jsonl")
    assert [each.id for each in dataset.conversations] == ["grp_0b"]


def test_faulty_questions_are_kept_where_they_can_be(network):
    dataset = network(
        {"correct_option": "E"}, {"evidence_anchors": [{"turn_id": "t9"}]}, {"network_id": "grp_0c"}
    )
    first, second = dataset.questions
    assert (first.gold, first.options, second.id, second.evidence) == (
        "Bo, says Ana.",
        {},
        "grp_0a/Q4_x#2",
        (),
    )
    faults = ("no right option", "messages of grp_0c", "found for grp_0b", "no such turn")
    for warning, words in zip(dataset.warnings, faults, strict=True):
        assert words in warning


def test_entities_are_unescaped_everywhere_and_addresses_are_left_alone(network):
    address = "/a?b=1&copy=2&region;"
    options = {"options_json": json.dumps({"A": "R&amp;B", "B": address}), "correct_option": "A"}
    choice, plain = network(options, {"answer_format": "open", "answer": "Bo&#39;s"}).questions
    assert (choice.gold, choice.options, plain.gold) == ("A. R&B", {"A": "R&B", "B": address}, "Bo's")


def test_a_cell_that_is_not_json_is_named(network):
    with pytest.raises(WorkbenchError, match=r"qa.jsonl, line 2: `options_json` should hold JSON"):
        network({}, {"options_json": "{'A': 'Ana'}"})


def test_a_cut_off_or_missing_table_is_named(tmp_path, read):
    write_social(tmp_path, "parquet")
    (tmp_path / "qa.parquet").rename(tmp_path / "whole")
    (tmp_path / "qa.parquet").write_bytes((tmp_path / "whole").read_bytes()[:-20])
    with pytest.raises(WorkbenchError, match=r"qa.parquet can't be read as Parquet"):
        read(tmp_path)
    (tmp_path / "whole").replace(tmp_path / "qa.parquet")
    (tmp_path / "conversations.parquet").unlink()
    with pytest.raises(WorkbenchError, match="not their conversations"):
        read(tmp_path)


def test_the_real_sample_as_lines_and_as_parquet(public_data, tmp_path, read):
    dataset = read(public_data / "socialmembench")
    assert (len(dataset.conversations[0].turns), dataset.warnings) == (50, ())
    assert [each.gold for each in dataset.questions if each.options] == ["C. Mei", "B. Leon", "B. Leon"]
    assert all(each.evidence for each in dataset.questions)
    for file in (public_data / "socialmembench").iterdir():
        write_json(tmp_path / f"{file.stem}.parquet", list(map(json.loads, file.read_text().splitlines())))
    assert contents(read(tmp_path)) == contents(dataset)
