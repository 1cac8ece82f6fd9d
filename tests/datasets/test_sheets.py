import json

import pytest

from workbench.datasets.conversation import Conversation, Fact, Turn
from workbench.datasets.sheets import load_sheets
from workbench.errors import WorkbenchError

CASTS = {"first": ("Ana", "Bo"), "second": ("Ana", "Bo"), "third": ("Ana", "Cem")}
DATASET = [
    Conversation(id, tuple(Turn(name, "1", None, name, "Hi") for name in names))
    for id, names in CASTS.items()
]


def sheet(number, *names):
    return {"conversation": number, "characters": {name: [f"Keeps {number} hives"] for name in names}}


@pytest.fixture
def load(tmp_path):
    def load(value):
        (tmp_path / "sheets.json").write_text(json.dumps(value))
        return load_sheets(tmp_path / "sheets.json", DATASET).conversations

    return load


@pytest.mark.parametrize(
    ("value", "owners"),
    [
        (sheet(None, "cem"), ["third"]),
        (sheet(17, "Ana", "Cem"), ["third"]),
        (sheet(0, "Ana", "Bo"), ["first"]),
        (sheet("second", "Ana"), ["second"]),
        ([sheet(1, "Bo"), sheet(2, "Cem")], ["second", "third"]),
        ([sheet(1, "Bo"), sheet(3, "Cem")], ["first", "third"]),
    ],
)
def test_names_and_numbers_together_find_the_conversation(load, value, owners):
    assert list(load(value)) == owners


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (sheet(1, "Ana", "Bo"), "could belong to second or first"),
        (sheet(None, "Ana"), "could belong to"),
        (sheet(0, "Ana", "Dee"), "no conversation in the dataset has Ana and Dee"),
        (sheet("first", "Cem"), "first doesn't have Cem"),
        ([sheet(0, "Bo"), sheet(0, "Bo")], "second sheet for Bo"),
        ({"characters": {"Cem": [" "]}}, "holds no facts"),
        ({"characters": {"Cem": "Keeps bees"}}, "`characters.Cem` should be a list"),
        ([], "holds no sheets"),
    ],
)
def test_a_sheet_that_cannot_be_placed_is_refused(load, value, cause):
    with pytest.raises(WorkbenchError, match=cause):
        load(value)


def test_every_line_names_its_owner(load):
    facts = load({"characters": {"cem": ["Keeps\u00a0bees\0", "", "Cem sows leeks.", "Mixes Cement"]}})[
        "third"
    ].facts

    assert facts == tuple(
        Fact("Cem", text) for text in ("Cem: Keeps bees", "Cem sows leeks.", "Cem: Mixes Cement")
    )


def test_a_folder_has_one_hash_that_any_of_its_sheets_changes(tmp_path):
    (tmp_path / "notes.txt").write_text("not a sheet")
    (tmp_path / "0.json").write_text(json.dumps(sheet(0, "Bo")))
    hashes = set()
    for name in ("Ana", "Bo"):
        (tmp_path / "1.json").write_text(json.dumps(sheet(1, name)))
        sheets = load_sheets(tmp_path, DATASET)
        hashes.add(sheets.sha256)

    assert (list(sheets.conversations), len(hashes)) == (["first", "second"], 2)
