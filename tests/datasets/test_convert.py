import csv
from dataclasses import replace
from pathlib import Path

import pytest

from workbench.datasets.convert import convert
from workbench.datasets.load import load_dataset
from workbench.errors import WorkbenchError


def test_locomo_comes_back_whole_through_both_forms(public_data, tmp_path):
    dataset = locomo = load_dataset("locomo", public_data)
    for name in ("tables", "locomo.json"):
        assert convert(dataset, tmp_path / name) == []
        dataset = load_dataset(name, tmp_path)
        assert (dataset.conversations, dataset.questions) == (locomo.conversations, locomo.questions)
        assert (dataset.credit, dataset.warnings) == (locomo.credit, ())


@pytest.mark.parametrize(
    "text",
    ["=1+1", "+44 20", "-a", "@home", "'=1", "007", "1/2", "1e5", "7 May 2023", "TRUE", "#N/A", "9" * 16],
)
def test_what_a_spreadsheet_would_run_or_rewrite_stays_text(kiln, tmp_path, text):
    dataset = replace(kiln, questions=(replace(kiln.questions[0], gold=text),))
    convert(dataset, tmp_path / "out")
    with (tmp_path / "out" / "questions.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["answer"] == f"'{text}"
    assert load_dataset("out", tmp_path).questions == dataset.questions


@pytest.mark.parametrize(("name", "mine"), [("a.json", "a.json"), ("a", "a/notes.txt"), ("a", "a")])
def test_nothing_is_overwritten(kiln, tmp_path, name, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("Mine.")
    with pytest.raises(WorkbenchError, match="already exists"):
        convert(kiln, tmp_path / name)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["Mine."]


@pytest.mark.parametrize(("name", "message"), [("a.csv", "or a folder"), ("file/a.json", "can't be written")])
def test_a_target_that_cannot_be(kiln, tmp_path, name, message):
    (tmp_path / "file").touch()
    with pytest.raises(WorkbenchError, match=message):
        convert(kiln, tmp_path / name)


def test_an_empty_folder_is_filled_even_from_inside(kiln, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    convert(kiln, Path())
    assert load_dataset(".", Path()).questions == kiln.questions


def test_what_the_native_format_cannot_say_is_reported(kiln, tmp_path):
    [conversation] = kiln.conversations
    unsorted = replace(kiln, conversations=(replace(conversation, facts=conversation.facts[::-1]),))
    [warning] = convert(unsorted, tmp_path / "out.json")
    assert "The facts of kiln don't read back" in warning
